//! The configuration in force, and the node that runs with it.

use std::path::Path;

use playsync_certs::Identity;
use playsync_protocol::status::{Mode, Status};
use serde_json::{Value, json};

use super::finding::{Check, Finding, Level};
use crate::cli::Context;
use crate::client::Client;
use crate::node::build::Build;
use crate::node::mesh::Scope;
use crate::settings::{LastRun, Options};
use crate::{Settings, client};

pub(super) const RELEASE: &str = env!("CARGO_PKG_VERSION");

/// What the other checks start from.
pub(super) struct Setup {
    pub(super) settings: Settings,
    pub(super) scope: Scope,
    pub(super) identity: Option<Identity>,
    /// What the running node says, if there is one.
    pub(super) status: Option<Status>,
    /// Whether a node on another machine holds the home.
    pub(super) is_home_shared: bool,
}

impl Setup {
    /// Without `flags` it takes those of the last node, which is also the running one.
    pub(super) fn find(context: &Context, flags: &Options, findings: &mut Vec<Finding>) -> Self {
        let home = &context.home;
        let last = LastRun::read(home).ok().flatten().filter(|_| *flags == Options::default());
        let flags = last.as_ref().map_or(flags, |last| &last.flags);
        let mut settings = Settings::resolve(home, flags).unwrap_or_else(|error| {
            findings.push(Check::Config.explained(error, "correct it: no node starts until then"));
            // The file may have kept this machine off the network, so the doctor stays off it too.
            let mut fallback = Settings::new(home);
            fallback.interfaces = vec!["loopback".to_owned()];
            fallback
        });
        let usable = findings.is_empty();

        let status = Client::connect(home).and_then(|mut client| client.status());
        let is_home_shared = matches!(status, Err(client::Error::SharedHome { .. }));
        let status = judge_node(home, status, findings);
        if let Some(node) = status.as_ref().map(|status| &status.node) {
            if usable && node.mode != settings.mode() {
                let now = settings.mode();
                let text =
                    format!("the node runs in {} mode, but the settings now say {now}", node.mode);
                findings.push(Check::Config.problem(text, "restart the node"));
            }
            settings.secure = node.mode == Mode::Secure;
        }
        let scope = Scope::new(&settings.interfaces);
        let identity = Identity::load(home).ok().flatten();
        let setup = Self { settings, scope, identity, status, is_home_shared };
        if usable {
            findings.push(Check::Config.ok(setup.describe()));
        }
        setup
    }

    /// Whether nothing may be sent to another machine.
    pub(super) fn stays_here(&self) -> bool {
        matches!(self.scope, Scope::Loopback(_))
    }

    pub(super) fn discovers(&self) -> bool {
        self.settings.discovery && !self.stays_here()
    }

    pub(super) fn to_json(&self) -> Value {
        let settings = &self.settings;
        json!({
            "home": settings.home.to_string_lossy(),
            "name": settings.name,
            "session": settings.session,
            "mode": settings.mode(),
            "allow_control": settings.allow_control,
            "port": settings.port,
            "peers": settings.peers,
            "interfaces": settings.interfaces,
            "discovery": settings.discovery,
            "legacy": settings.legacy,
            "legacy_port": settings.legacy_port,
            "follow_delay_ms": settings.follow_delay.as_millis() as u64,
            "start": if settings.together { "together" } else { "free" },
            "start_timeout_ms": settings.start_timeout.as_millis() as u64,
        })
    }

    /// The home, the name, the mode, and whatever else is not the default.
    fn describe(&self) -> String {
        let settings = Settings::new(&self.settings.home);
        let defaults =
            Self { settings, scope: Scope::All, identity: None, status: None, ..*self }.to_json();
        let mut text = format!("home {}", self.settings.home.display());
        for (key, value) in self.to_json().as_object().into_iter().flatten() {
            if *value != defaults[key] || ["name", "mode"].contains(&key.as_str()) {
                text += &format!(", {key} {value}");
            }
        }
        text
    }
}

fn judge_node(
    home: &Path,
    answer: Result<Status, client::Error>,
    findings: &mut Vec<Finding>,
) -> Option<Status> {
    let status = match answer {
        Ok(status) => status,
        Err(error) => {
            let absent = matches!(error, client::Error::NoNode(_));
            let level = if absent { Level::Warning } else { Level::Problem };
            findings.push(Finding { level, ..Check::Node.explained(error, "restart the node") });
            return None;
        }
    };
    let node = &status.node;
    let text = format!("{} ({}) runs release {}", node.name, node.id.short(), node.version);
    findings.push(Check::Node.ok(text));
    let outdated = Build::check(home).map(|outdated| outdated.to_string());
    for warning in outdated.iter().chain(&status.warnings) {
        let problem = Check::Node.explained(warning, "see the node's output");
        findings.push(Finding { level: Level::Warning, ..problem });
    }
    Some(status)
}
