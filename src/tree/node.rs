//! The properties of one element.

use std::collections::BTreeMap;

use super::Role;

/// The attribute that holds the text of the label which the app ties to an element.
pub const LABELLED_BY: &str = "labelled-by";
/// vent's own mark on the current element of a `for_each`.
pub const LOOP_ELEMENT: &str = "vent-loop-element";

/// x, y, width and height.
pub type Bounds = [i32; 4];

#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub role: Role,
    pub native_role: String,
    pub subrole: String,
    pub name: String,
    pub description: String,
    pub identifier: String,
    pub attributes: BTreeMap<String, String>,
    pub value: String,
    /// `None` where the source gives no states, which means visible and enabled.
    pub states: Option<Vec<String>>,
    pub actions: Vec<String>,
    pub bounds: Option<Bounds>,
    /// Its label in other languages, from the app's catalogues.
    pub translations: Vec<String>,
    /// The element has children that the capture left out.
    pub truncated: bool,
}

impl Node {
    pub fn new(native_role: &str) -> Self {
        Self {
            role: Role::parse(native_role),
            native_role: native_role.to_owned(),
            subrole: String::new(),
            name: String::new(),
            description: String::new(),
            identifier: String::new(),
            attributes: BTreeMap::new(),
            value: String::new(),
            states: None,
            actions: Vec::new(),
            bounds: None,
            translations: Vec::new(),
            truncated: false,
        }
    }

    /// Derives the platform-neutral role from all the fields, and blanks a password field.
    pub fn finished(mut self) -> Self {
        self.role = match Role::with_subrole(&self.native_role, &self.subrole) {
            _ if self.attribute("text-input-type") == "password" => Role::Password,
            _ if self.attribute("xml-roles") == "tabpanel" => Role::TabPanel,
            // Libadwaita's tabs have no role of their own.
            Role::Group if self.name == "AdwTab" => Role::Tab,
            // ARIA's alert is a live region, not a window.
            Role::Dialog if self.attribute("xml-roles") == "alert" => Role::Group,
            Role::TextField if self.has_state("multi line") => Role::TextArea,
            role => role,
        };
        if self.role == Role::Password {
            for text in [&mut self.name, &mut self.description, &mut self.value] {
                text.clear();
            }
            self.translations.clear();
            self.attributes.retain(|key, _| key == "text-input-type");
        }
        self
    }

    pub fn attribute(&self, key: &str) -> &str {
        self.attributes.get(key).map_or("", String::as_str)
    }

    /// Sources spell states with a space, a hyphen or an underscore.
    pub fn has_state(&self, state: &str) -> bool {
        let alike = |(a, b): (u8, u8)| a == b || (b == b' ' && matches!(a, b'-' | b'_'));
        (self.states.iter().flatten())
            .any(|name| name.len() == state.len() && name.bytes().zip(state.bytes()).all(alike))
    }

    pub fn is_selected(&self) -> bool {
        // On macOS a tab is a radio button, whose value says whether it is the chosen one.
        self.has_state("selected") || (self.states.is_none() && self.value == "1")
    }

    pub fn is_checked(&self) -> bool {
        self.has_state("checked")
            || self.has_state("pressed")
            || (self.states.is_none() && self.value == "1")
    }

    /// `None` if the toggle is in the mixed state.
    pub fn toggle_state(&self) -> Option<bool> {
        (!self.has_state("indeterminate")).then(|| self.is_checked())
    }

    /// GTK 4 has only `sensitive`.
    pub fn is_enabled(&self) -> bool {
        self.states.is_none() || self.has_state("enabled") || self.has_state("sensitive")
    }

    /// Text that the user typed into a rich editor, whose parts are not fields.
    pub fn is_edited_text(&self) -> bool {
        matches!(self.role, Role::Text | Role::Paragraph | Role::Heading)
            && self.has_state("editable")
    }

    /// Whether an app may name it by a relation. A drop-down's own name is often its current choice.
    pub fn may_have_label_element(&self) -> bool {
        let is_nameless = self.name.is_empty() || super::label::is_widget_class(&self.name);
        self.role == Role::ComboBox
            || self.native_role == "AXPopUpButton"
            || (is_nameless
                && (self.role.is_field() || self.role.family() == &Role::Button)
                && self.role != Role::Password)
    }

    /// Whether the element has an on/off state.
    pub fn is_toggle(&self) -> bool {
        matches!(self.role, Role::CheckBox | Role::ToggleButton | Role::RadioButton)
            || self.has_state("checkable")
            || (self.role == Role::Cell && self.actions.iter().any(|action| action == "toggle"))
            || matches!(self.native_role.as_str(), "check menu item" | "radio menu item")
    }

    /// An item of one of Qt's tables, trees or lists, which has no action but `Toggle`.
    pub(crate) fn is_item_of_view(&self) -> bool {
        matches!(self.role.family(), Role::Cell | Role::Row) && self.actions == ["Toggle"]
    }

    /// A button of a Mac window's title bar. Its subrole names it, in any language and release.
    pub fn is_title_bar_button(&self) -> bool {
        ["AXCloseButton", "AXMinimizeButton", "AXFullScreenButton", "AXZoomButton"]
            .contains(&&*self.subrole)
    }

    /// The bounds, unless they are a toolkit's way of saying "not on screen".
    pub fn placed(&self) -> Option<Bounds> {
        self.bounds.filter(Self::is_placed)
    }

    pub fn is_placed(&[x, y, width, height]: &Bounds) -> bool {
        x > i32::MIN / 2 && y > i32::MIN / 2 && width > 0 && height > 0
    }

    /// Whether it is an element of a web page.
    pub fn is_web(&self) -> bool {
        !self.attribute("tag").is_empty()
    }

    /// A top-level element of such a role is a menu or a tooltip, unless it has a title.
    pub fn may_be_popup(&self) -> bool {
        matches!(&*self.native_role, "window" | "popup menu" | "tool tip")
    }

    /// Only GTK 4's windows and popovers have this action. A popover has no role of its own.
    #[cfg(target_os = "linux")]
    pub fn is_gtk_4_surface(&self) -> bool {
        self.actions.iter().any(|action| action == "default.activate")
    }
}
