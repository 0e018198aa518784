//! Roles that mean the same on every platform.

use std::fmt;

macro_rules! roles {
    ($($role:ident $name:literal [$($spelling:literal)*])*) => {
        /// A platform-neutral role. An unknown one keeps its native name, normalised.
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        pub enum Role { $($role,)* Other(Box<str>) }

        impl Role {
            pub const NAMES: &[&str] = &[$($name),*];

            pub fn name(&self) -> &str {
                match self { $(Self::$role => $name,)* Self::Other(name) => name }
            }

            fn from_normalised(word: &str) -> Option<Self> {
                match word { $($($spelling)|* => Some(Self::$role),)* _ => None }
            }
        }
    };
}

// Each line has the neutral name, then every spelling of it: neutral, AT-SPI and AX.
roles! {
    Application "application" ["application"]
    Window "window" ["window" "frame"]
    Dialog "dialog" ["dialog" "alert" "filechooser" "colorchooser" "fontchooser"]
    Sheet "sheet" ["sheet"]
    Popover "popover" ["popover"]
    Group "group" ["group" "panel" "filler" "section" "grouping" "viewport" "rootpane" "glasspane"
        "embedded" "layoutarea" "layoutitem" "genericelement" "opaqueprovidergroup" "radiogroup"
        "redundantobject"]
    Stack "stack" ["stack" "layeredpane"]
    TabPanel "tab panel" ["tabpanel"]
    Landmark "landmark" ["landmark" "region" "form" "header" "footer" "article"]
    ScrollArea "scroll area" ["scrollarea" "scrollpane"]
    SplitGroup "split group" ["splitgroup" "splitpane"]
    WebArea "web area" ["webarea" "documentweb"]
    Document "document" ["document" "documentframe" "documenttext" "documentspreadsheet"
        "documentpresentation" "documentemail"]
    Toolbar "toolbar" ["toolbar"]
    StatusBar "status bar" ["statusbar"]
    MenuBar "menu bar" ["menubar"]
    Menu "menu" ["menu" "popupmenu"]
    MenuItem "menu item" ["menuitem" "menubaritem" "checkmenuitem" "radiomenuitem"]
    Button "button" ["button" "pushbutton"]
    ToggleButton "toggle button" ["togglebutton" "disclosuretriangle"]
    CheckBox "check box" ["checkbox" "switch"]
    RadioButton "radio button" ["radiobutton"]
    MenuButton "menu button" ["menubutton" "popupbutton" "pushbuttonmenu"]
    ComboBox "combo box" ["combobox"]
    Link "link" ["link"]
    TextField "text field" ["textfield" "entry" "text" "searchfield"]
    TextArea "text area" ["textarea"]
    Password "password field" ["passwordfield" "passwordtext" "securetextfield"]
    SpinButton "spin button" ["spinbutton" "incrementor"]
    Slider "slider" ["slider"]
    TabList "tab list" ["tablist" "pagetablist" "tabgroup"]
    Tab "tab" ["tab" "pagetab"]
    List "list" ["list" "listbox"]
    Table "table" ["table" "grid"]
    Outline "outline" ["outline" "tree" "treetable"]
    Row "row" ["row" "tablerow"]
    ListItem "list item" ["listitem"]
    TreeItem "tree item" ["treeitem"]
    Cell "cell" ["cell" "tablecell"]
    Column "column" ["column"]
    ColumnHeader "column header" ["columnheader" "tablecolumnheader"]
    RowHeader "row header" ["rowheader" "tablerowheader"]
    Text "static text" ["statictext" "static" "label" "caption"]
    Paragraph "paragraph" ["paragraph"]
    Heading "heading" ["heading"]
    Image "image" ["image" "icon"]
    Canvas "canvas" ["canvas" "drawingarea"]
    Separator "separator" ["separator" "splitter"]
    ScrollBar "scroll bar" ["scrollbar"]
    Progress "progress bar" ["progressbar" "progressindicator"]
    Unknown "unknown" ["unknown" "invalid"]
}

impl Role {
    /// Reads a neutral, AT-SPI or AX name, in any letter case and with or without `AX`.
    pub fn parse(name: &str) -> Self {
        let word = normalised(name);
        Self::from_normalised(&word).unwrap_or_else(|| Self::Other(word.into()))
    }

    /// Like [`Role::parse`], but also detects roles that only the subrole reveals.
    pub fn with_subrole(name: &str, subrole: &str) -> Self {
        if subrole.is_empty() {
            return Self::parse(name);
        }
        match (Self::parse(name), normalised(subrole).as_str()) {
            (_, "securetextfield") => Self::Password,
            (Self::Window, "dialog" | "systemdialog") => Self::Dialog,
            (Self::Group, "applicationdialog" | "applicationalertdialog") => Self::Dialog,
            (Self::Group, "tabpanel") => Self::TabPanel,
            (Self::RadioButton, "tabbutton") => Self::Tab,
            (role, _) => role,
        }
    }

    /// One representative for roles that toolkits interchange between releases and platforms.
    pub fn family(&self) -> &Self {
        match self {
            Self::ToggleButton | Self::CheckBox | Self::MenuButton => &Self::Button,
            Self::RadioButton => &Self::Tab,
            Self::TextArea | Self::ComboBox => &Self::TextField,
            Self::Menu => &Self::MenuItem,
            Self::ListItem | Self::TreeItem => &Self::Row,
            Self::Table | Self::Outline => &Self::List,
            Self::Stack | Self::TabPanel | Self::Landmark => &Self::Group,
            Self::Sheet => &Self::Dialog,
            role => role,
        }
    }

    /// Something that a person operates.
    pub fn is_control(&self) -> bool {
        matches!(
            self.family(),
            Self::Button
                | Self::Tab
                | Self::TextField
                | Self::MenuItem
                | Self::Link
                | Self::SpinButton
                | Self::Slider
                | Self::ColumnHeader
        )
    }

    /// Something that holds what a person typed.
    pub fn is_field(&self) -> bool {
        matches!(self.family(), Self::TextField | Self::SpinButton | Self::Slider | Self::Password)
    }

    /// Something that only lays out other elements, unless it has a label.
    pub fn is_layout(&self) -> bool {
        matches!(self.family(), Self::Group | Self::ScrollArea | Self::SplitGroup | Self::Unknown)
    }

    pub fn is_dialog(&self) -> bool {
        self.family() == &Self::Dialog
    }
}

impl fmt::Display for Role {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name())
    }
}

fn normalised(name: &str) -> String {
    let mut word = name.to_lowercase();
    word.retain(char::is_alphanumeric);
    word.drain(..if word.starts_with("ax") { 2 } else { 0 });
    word
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_neutral_name_reads_back() {
        for name in Role::NAMES {
            assert_eq!(Role::parse(name).name(), *name);
        }
    }

    #[test]
    fn spellings_of_both_platforms_meet() {
        for name in ["AXButton", "axbutton", "Button", "push button"] {
            assert_eq!(Role::parse(name), Role::Button);
        }
        assert_eq!(Role::parse("AXInfoBar"), Role::parse("info bar"));
        assert_eq!(Role::with_subrole("AXTextField", "AXSecureTextField"), Role::Password);
    }
}
