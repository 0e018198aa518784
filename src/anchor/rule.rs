//! The reasons for which a candidate is turned down.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rule {
    Role,
    Label,
    Identifier,
    Attributes,
    Description,
    FalseFriend,
    Window,
    Message,
    Ancestor,
    ExtraAncestor,
    FrontTab,
    Row,
    UnnamedOwner,
    Beside,
    Region,
    Place,
    Hidden,
    Weaker,
    Twins,
    Tied,
}

impl Rule {
    /// The name in JSON output, and the reason in words.
    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Role => ("role", "it has another role"),
            Self::Label => ("label", "it has another label"),
            Self::Identifier => ("identifier", "it lacks the recorded identifier"),
            Self::Attributes => ("attributes", "it lacks a recorded attribute"),
            Self::Description => ("description", "it has another description"),
            Self::FalseFriend => {
                ("false-friend", "the app is translated, so this label may mean something else")
            }
            Self::Window => ("window", "it is in another window or dialog"),
            Self::Message => ("message", "its dialog says something else"),
            Self::Ancestor => ("ancestor", "it is not inside what the anchor was inside"),
            Self::ExtraAncestor => {
                ("extra-ancestor", "it is inside something that the anchor was not")
            }
            Self::FrontTab => ("front-tab", "it is on the page of another tab"),
            Self::Row => ("row", "it is in another row"),
            Self::UnnamedOwner => {
                ("unnamed-owner", "it belongs to a row or tab that the anchor does not name")
            }
            Self::Beside => ("beside", "it stands beside other text"),
            Self::Region => ("region", "it is in another part of the window"),
            Self::Place => ("place", "only its place could name it, and that differs"),
            Self::Hidden => ("hidden", "it is hidden"),
            Self::Weaker => ("weaker", "another candidate shows all its evidence and more"),
            Self::Twins => ("twins", "its twins have changed in number or arrangement"),
            Self::Tied => ("tied", "nothing tells it from another candidate"),
        }
    }

    pub fn name(self) -> &'static str {
        self.words().0
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.words().1)
    }
}

/// Passes if `holds`, and otherwise turns the candidate down by `rule`.
pub fn require(holds: bool, rule: Rule) -> Result<(), Rule> {
    if holds { Ok(()) } else { Err(rule) }
}
