//! The names of AT-SPI's numbered roles and states.

use std::sync::LazyLock;

use crate::tree::Role;

/// In the order of the protocol's `AtspiRole`.
const ROLES: &str = "\
    invalid,accelerator label,alert,animation,arrow,calendar,canvas,check box,\
    check menu item,color chooser,column header,combo box,date editor,desktop icon,\
    desktop frame,dial,dialog,directory pane,drawing area,file chooser,filler,\
    focus traversable,font chooser,frame,glass pane,html container,icon,image,\
    internal frame,label,layered pane,list,list item,menu,menu bar,menu item,\
    option pane,page tab,page tab list,panel,password text,popup menu,progress bar,\
    push button,radio button,radio menu item,root pane,row header,scroll bar,scroll pane,\
    separator,slider,spin button,split pane,status bar,table,table cell,\
    table column header,table row header,tearoff menu item,terminal,text,toggle button,\
    tool bar,tool tip,tree,tree table,unknown,viewport,window,extended,header,footer,\
    paragraph,ruler,application,autocomplete,editbar,embedded,entry,chart,caption,\
    document frame,heading,page,section,redundant object,form,link,input method window,\
    table row,tree item,document spreadsheet,document presentation,document text,\
    document web,document email,comment,list box,grouping,image map,notification,\
    info bar,level bar,title bar,block quote,audio,video,definition,article,landmark,\
    log,marquee,math,rating,timer,static,math fraction,math root,subscript,superscript,\
    description list,description term,description value,footnote,content deletion,\
    content insertion,mark,suggestion,push button menu";

/// In the order of the protocol's `AtspiStateType`.
const STATES: &str = "\
    invalid,active,armed,busy,checked,collapsed,defunct,editable,enabled,expandable,\
    expanded,focusable,focused,has-tooltip,horizontal,iconified,modal,multi-line,\
    multiselectable,opaque,pressed,resizable,selectable,selected,sensitive,showing,\
    single-line,stale,transient,vertical,visible,manages-descendants,indeterminate,\
    required,truncated,animated,invalid-entry,supports-autocompletion,selectable-text,\
    is-default,visited,checkable,has-popup,read-only";

/// The attributes that say what an element is. The rest are about looks.
pub const ATTRIBUTES: [&str; 13] = [
    "id",
    "tag",
    "class",
    "name",
    "xml-roles",
    "placeholder",
    "placeholder-text",
    "text-input-type",
    "level",
    "posinset",
    "setsize",
    "rowcount",
    "display",
];

/// `None` for a role that only the app can name.
pub fn role(number: u32) -> Option<&'static str> {
    static ALL: LazyLock<Vec<&str>> = LazyLock::new(|| ROLES.split(',').collect());
    ALL.get(number as usize).copied().filter(|name| !matches!(*name, "extended" | "invalid"))
}

/// The native roles of these families, as bits. There are none if a role does not tell the family.
pub fn role_set(families: &[Role]) -> Option<Vec<i32>> {
    let is_unsure = |role: &Role| matches!(role, Role::Group | Role::Unknown | Role::Other(_));
    let mut words = vec![0; 5];
    for (bit, name) in ROLES.split(',').enumerate() {
        words[bit / 32] |=
            i32::from(name == "extended" || families.contains(Role::parse(name).family()))
                << (bit % 32);
    }
    Some(words).filter(|_| !families.iter().any(is_unsure))
}

pub fn states(words: &[u32]) -> Vec<String> {
    let is_set = |bit: usize| words.get(bit / 32).is_some_and(|word| word >> (bit % 32) & 1 == 1);
    static ALL: LazyLock<Vec<&str>> = LazyLock::new(|| STATES.split(',').collect());
    let set = ALL.iter().copied().enumerate().filter(|&(bit, _)| is_set(bit));
    set.map(|(_, name)| name.to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_match_the_protocol() {
        assert_eq!(
            [role(40), role(43), role(95)],
            ["password text", "push button", "document web"].map(Some)
        );
        assert_eq!(states(&[1 << 25 | 1 << 30, 1 << 9]), ["showing", "visible", "checkable"]);
    }
}
