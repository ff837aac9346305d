// The report's JSON, and the types that the scripts share. Every `t` is milliseconds since the play began.

interface ReportData {
  schema: number;
  playsync: string;
  play: {
    id: string;
    number?: number;
    session: string;
    node: string;
    started_ms: number;
    duration_ms: number;
    outcome: string;
    command?: string;
  };
  findings?: Finding[];
  games?: Game[];
  events?: PlayEvent[];
  logs?: LogRow[];
  desyncs?: Desync[];
  gaps?: Gap[];
  dropped?: { what: string; count: number; game?: number; why?: string }[];
  scenario?: string;
  images?: { type: string; data?: string }[];
}

interface Finding {
  kind: string;
  fails: boolean;
  message: string;
  name?: string;
  file?: string;
  line?: number;
  stack?: string[];
  t?: number;
  game?: number;
  frame?: number;
  count?: number;
  source?: { first_line: number; lines: string[] };
  desync?: number;
}

interface Game {
  name: string;
  id?: string;
  node?: string;
  role?: string;
  engine?: string;
  revision?: string;
  headless?: boolean;
  withheld?: string;
  withheld_recording?: string;
  left_to?: string;
  differs?: string[];
  differs_more?: number;
  values?: Record<string, Track>;
  metrics?: Record<string, Track>;
  pictures?: Picture[];
}

interface Track {
  t: number[];
  v: unknown[];
}

interface Picture {
  t: number;
  image?: number;
  texts?: string[];
  missing?: string;
  why?: string;
  frame?: number;
}

interface Act {
  do: string;
  input?: { kind: string; name: string; value?: number };
  target?: string;
  into?: string;
  text?: string;
  method?: string;
  at?: number[];
}

/** The keys of all kinds of event. */
interface PlayEvent {
  t: number;
  event: string;
  game?: number;
  games?: number[];
  end?: number;
  text?: string;
  action?: string;
  by?: string;
  state?: string;
  reason?: string;
  act?: Act;
  secret?: boolean;
  file?: string;
  line?: number;
  stack?: string[];
  ok?: boolean;
  error?: string;
  kind?: string;
  count?: number;
  ignored?: boolean;
  passed?: boolean;
  delay_ms?: number;
  jitter_ms?: number;
  loss?: number;
  cut?: boolean;
}

type LogRow = [t: number, game: number | null, level: string, text: string];

interface Checked {
  game?: number;
  name?: string;
  value: unknown;
}

interface Desync {
  t?: number;
  key: string;
  tick: number;
  part?: string;
  match?: number;
  healed?: number;
  values?: Checked[];
  ticks?: { tick: number; values?: Checked[] }[];
}

interface Gap {
  from: number;
  to: number;
  game?: number;
  why: string;
  /** Set by the page. */
  open?: boolean;
}

/** Something that a player did. `end` is when a held input was released. */
interface Deed {
  t: number;
  end?: number;
  game: number;
  act: Act;
  by?: string;
  secret?: boolean;
}

/** One game, with its share of the play's lists. */
interface Lane {
  index: number;
  game: Game;
  states: PlayEvent[];
  networks: PlayEvent[];
  deeds: Deed[];
  logs: LogRow[];
  gaps: Gap[];
}

/** The numbers of one game under one key. NaN is a value that was no number. */
interface Series {
  lane: Lane;
  t: number[];
  v: number[];
}

/** The content of a tab. `update` is called when it is shown, and then whenever the cursor changes. */
interface Panel {
  element: HTMLElement;
  update?: () => void;
}

type Child = Node | string | false | null | undefined;
type Attributes = Record<string, string | number | boolean | undefined>;
