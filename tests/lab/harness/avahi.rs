//! Avahi, an mDNS implementation that is not ours.

use super::{Host, Process};

/// A system bus for the lab alone, on which everyone may do everything.
const BUS: &str = r#"<busconfig>
  <listen>unix:path=/run/dbus/system_bus_socket</listen>
  <auth>EXTERNAL</auth>
  <policy context="default">
    <allow user="*"/><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/>
  </policy>
</busconfig>"#;

impl Host {
    /// Starts Avahi's daemon, after which `avahi-browse` works. A lab has room for one.
    ///
    /// Tests that use it are `#[ignore = "needs Avahi and root"]`.
    #[track_caller]
    pub(crate) fn avahi(&self) -> Process {
        self.write("bus.conf", BUS);
        self.write("avahi.conf", "[server]\nuse-ipv6=no\n");
        self.sh("mkdir /run/dbus; dbus-daemon --config-file=bus.conf --fork");
        let mut daemon = self.command("avahi-daemon");
        daemon.args(["--file=avahi.conf", "--no-chroot", "--no-drop-root", "--no-rlimits"]);
        let daemon = Process::start(&self.label(&["avahi-daemon"]), &mut daemon);
        daemon.wait_line("Server startup complete");
        daemon
    }
}
