//! Whether this machine can run its inviter's game.

use super::messages::Offer;

/// Each that has a text names the cause, and any fix.
#[derive(Debug, PartialEq)]
pub(super) enum Fitness {
    /// It can, as far as is known.
    Fit,
    /// Its engine is another patch release, which reads the same imports.
    OtherPatch(String),
    /// Its engine is missing, or another release. The files are fetched for when that is mended.
    WrongEngine(String),
    /// The game is a build for another operating system.
    WrongSystem(String),
}

impl Fitness {
    /// For the `offer` of the machine named `inviter`, given what is known of the `engine` here.
    pub(super) fn of(
        offer: &Offer,
        inviter: &str,
        engine: Option<&Result<String, String>>,
    ) -> Self {
        let system = std::env::consts::OS;
        if let Some(players) = offer.players()
            && players.engine.is_none()
            && players.system != system
        {
            return Self::WrongSystem(format!(
                "the build is for {}, and the joined machine runs {system}; join from one like {inviter}",
                players.system
            ));
        }
        let theirs = offer.files().and_then(|files| files.layout.engine_version.as_ref());
        match engine.zip(theirs) {
            Some((Err(why), _)) => Self::WrongEngine(why.clone()),
            Some((Ok(ours), theirs)) if ours != theirs => {
                let text = format!("the joined machine has {ours}, and {inviter} has {theirs}");
                if release_of(ours) == release_of(theirs) {
                    return Self::OtherPatch(text);
                }
                Self::WrongEngine(format!("{text}; install that, and run `playsync join` again"))
            }
            _ => Self::Fit,
        }
    }

    /// Why the players cannot run.
    pub(super) fn obstacle(&self) -> Option<String> {
        let (Self::WrongEngine(why) | Self::WrongSystem(why)) = self else { return None };
        Some(why.clone())
    }

    /// What may be wrong with them though they can.
    pub(super) fn remark(self) -> Option<String> {
        let Self::OtherPatch(text) = self else { return None };
        Some(text)
    }

    /// Whether the files are not worth fetching.
    pub(super) fn is_hopeless(&self) -> bool {
        matches!(self, Self::WrongSystem(_))
    }
}

/// `Godot .NET 4.6` of `Godot .NET 4.6.3`.
fn release_of(version: &str) -> (&str, Vec<&str>) {
    let (name, number) = version.rsplit_once(' ').unwrap_or_default();
    (name, number.split('.').take(2).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::joins::players::Players;
    use crate::joins::{Layout, Listed};

    #[test]
    fn only_another_patch_of_the_engine_or_a_build_for_this_system_runs() {
        let layout = Layout { engine_version: Some("Godot 4.6.3".into()), ..Layout::default() };
        let files = Some(Ok(Listed { layout, ..Listed::default() }));
        let project = Offer { files, ..Offer::default() };
        let with = |engine: &str| Fitness::of(&project, "studio", Some(&Ok(engine.to_owned())));
        assert_eq!(with("Godot 4.6.3"), Fitness::Fit);
        let text = "the joined machine has Godot 4.6, and studio has Godot 4.6.3";
        assert_eq!(with("Godot 4.6"), Fitness::OtherPatch(text.to_owned()));
        for engine in ["Godot 4.7.3", "Godot .NET 4.6.3"] {
            assert!(matches!(with(engine), Fitness::WrongEngine(_)), "{engine}");
        }
        let missing = Fitness::of(&project, "studio", Some(&Err("no Godot".to_owned())));
        assert_eq!(missing.obstacle().unwrap(), "no Godot");

        let is_hopeless = |system: &str| {
            let mut players = Players::default();
            system.clone_into(&mut players.system);
            let build = Offer { players: Some(Ok(players)), ..Offer::default() };
            Fitness::of(&build, "studio", None).is_hopeless()
        };
        assert!(is_hopeless("haiku") && !is_hopeless(std::env::consts::OS));
    }
}
