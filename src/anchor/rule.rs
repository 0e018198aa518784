//! The reasons for rejecting a candidate.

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
    Document,
    Has,
    Column,
    Under,
    After,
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
            Self::Ancestor => ("ancestor", "it is not in the container that the anchor names"),
            Self::ExtraAncestor => ("extra-ancestor", "it has an ancestor that was not recorded"),
            Self::FrontTab => ("front-tab", "it is on the page of another tab"),
            Self::Row => ("row", "it is in another row"),
            Self::Document => ("document", "its window shows another document or folder"),
            Self::Has => ("has", "it does not hold that element"),
            Self::Column => ("column", "it is in another column"),
            Self::Under => ("under", "it is under another heading"),
            Self::After => ("after", "it follows another text"),
            Self::UnnamedOwner => {
                ("unnamed-owner", "it belongs to a row or tab that the anchor does not name")
            }
            Self::Beside => ("beside", "the text next to it differs"),
            Self::Region => ("region", "it is in another part of the window"),
            Self::Place => ("place", "only position identifies it, and that differs"),
            Self::Hidden => ("hidden", "it is hidden"),
            Self::Weaker => ("weaker", "another candidate matches more of the anchor"),
            Self::Twins => ("twins", "its twins have changed in number or arrangement"),
            Self::Tied => ("tied", "the anchor fits another candidate equally well"),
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

/// Rejects the candidate with `rule` unless `holds`.
pub fn require(holds: bool, rule: Rule) -> Result<(), Rule> {
    if holds { Ok(()) } else { Err(rule) }
}
