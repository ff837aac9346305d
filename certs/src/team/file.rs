use std::path::Path;

use playsync_protocol::NodeId;
use serde::{Deserialize, Serialize};

use super::{Record, Team};
use crate::stored::{self, Stored};

#[derive(Serialize, Deserialize)]
struct TeamFile {
    owner: NodeId,
    records: Vec<Record>,
}

impl Stored for TeamFile {
    const FIX: &'static str = "restore it from a backup, or move it away and pair again";
}

impl Team {
    /// The file's name within a home.
    pub const FILE: &str = "trust.json";

    /// The team that `me` keeps in `home`; without a file, `me` alone.
    pub fn load(home: &Path, me: NodeId) -> Result<Self, stored::Error> {
        let path = home.join(Self::FILE);
        let mut team = Self::new(me);
        let Some(TeamFile { owner, records }) = stored::read(&path)? else { return Ok(team) };
        let damaged = |cause: String| stored::damaged::<TeamFile>(&path, cause);
        if owner != me {
            return Err(damaged(format!("it belongs to the key {owner}, and this one is {me}")));
        }
        team.merge(records.iter().cloned()).map_err(|error| damaged(error.to_string()))?;
        if !records.iter().all(|record| team.holds(record)) {
            return Err(damaged("an admission is missing".to_owned()));
        }
        Ok(team)
    }

    /// Writes the team to `home`, with whatever another process has added there
    /// since it was loaded. A file that cannot be loaded is left alone.
    pub fn save(&mut self, home: &Path) -> Result<(), stored::Error> {
        let path = home.join(Self::FILE);
        let _lock = stored::lock(&path)?;
        if let Some(TeamFile { owner, records }) = stored::read(&path)? {
            // Only records that are new here are verified again.
            let is_merged = owner == self.me && self.merge(records.iter().cloned()).is_ok();
            if !is_merged || !records.iter().all(|record| self.holds(record)) {
                Self::load(home, self.me)?;
            }
        }
        let records = self.records().cloned().collect();
        stored::write(&path, &TeamFile { owner: self.me, records })
    }
}
