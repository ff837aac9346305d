#!/usr/bin/env bash
# A game that is an editor's, a player or a program without a bridge, by its argument.
# In each play it has the fault that the file NAME.fault names, if any.
set -u
form=$1 name=$PLAYSYNC_NAME play=0 fault=

say() { printf '{"method":"%s","params":{%s}}\n' "$1" "$2" >&3; }
state() { say state "\"state\":\"$1\",\"play\":$play${2:+,$2}"; }
error() { say error "\"kind\":\"$1\",\"text\":\"$2\",\"play\":$play,\"total\":1"; }
check() { say check "\"key\":\"hp\",\"tick\":$1,\"value\":$2"; }
read_fault() { fault=$(cat "$name.fault" 2>/dev/null); }
crash() { ulimit -c 0 && kill -SEGV $$; }

# Ends the game by itself, in the way that the word says.
end() {
  if [[ $form == editor ]]; then
    state editing "\"ended\":\"$1\""
  elif [[ $1 == quit ]]; then
    exit 0
  else
    crash
  fi
}

program() {
  read_fault
  trap 'if [[ $fault == crash-on-exit ]]; then crash; else exit 0; fi' TERM
  [[ $fault == never-listens ]] || echo listening
  case $fault in
    script-error) printf 'SCRIPT ERROR: planted\n   at: f (res://a.gd:3)\n' ;;
    flood)
      printf 'ERROR: noise %d\n   at: f (res://a.gd:1)\n' {1..100}
      printf 'SCRIPT ERROR: planted\n   at: f (res://a.gd:3)\n' ;;
    crash) crash ;;
  esac
  while :; do sleep 0.1; done
}

begin() {
  read_fault
  play=$((play + 1))
  state playing
  [[ $fault == never-listens ]] || say log '"level":"info","text":"listening"'
  case $fault in
    desync) check 1 9 ;;
    never-compared) check 2 10 ;;
    dropped) check 1 10 && say checks '"dropped":5' ;;
    *) check 1 10 ;;
  esac
  case $fault in
    script-error) error script planted ;;
    flood) for number in {1..100}; do error logged "noise $number"; done && error script planted ;;
    crash) end crashed ;;
    fails-and-quits) say verdict "\"passed\":false,\"play\":$play" && end quit ;;
    no-verdict) end quit ;;
  esac
}

stop() {
  case $fault in
    crash-on-exit) end crashed && return ;;
    will-not-stop) [[ $form == player ]] || state editing '"ended":"killed"' && return ;;
    error-on-exit) error script planted ;;
    leak) say report '"leaks":[{"category":"Texture","count":1}]' ;;
  esac
  [[ $form == player ]] && exit 0
  state editing
}

[[ $form == program ]] && program
file=$(<"$HOME/.playsync/node.json")
[[ $file =~ \"port\":\ *([0-9]+) ]] && port=${BASH_REMATCH[1]}
[[ $file =~ \"token\":\ *(\"[^\"]+\") ]] && token=${BASH_REMATCH[1]}
exec 3<>"/dev/tcp/127.0.0.1/$port"
is_player=false
[[ $form == player ]] && is_player=true
printf '{"id":0,"method":"hello","params":{"token":%s,"name":"%s","instance":"%s","pid":%d,%s}}\n' \
  "$token" "$name" "$SRANDOM" $$ "\"state\":\"editing\",\"can\":[\"halt\",\"quit\"],\"player\":$is_player" >&3

while read -r line <&3; do
  [[ $line =~ \"id\":(\"[^\"]*\") ]] || continue
  id=${BASH_REMATCH[1]}
  [[ $line =~ \"method\":\"([a-z]+)\" ]] || continue
  method=${BASH_REMATCH[1]}
  [[ $method == quit && $form == player && $fault == will-not-stop ]] && continue
  printf '{"id":%s,"result":{"ok":true}}\n' "$id" >&3
  case $form-$method in
    *-play) begin ;;
    *-halt) state exiting ;;
    editor-stop | player-quit) stop ;;
    editor-quit) exit 0 ;;
  esac
done
