//! Reading all of an element's text, and replacing it.

use futures_util::future::{FutureExt, LocalBoxFuture};
use zbus::zvariant::Value;

use super::AtspiApp;
use super::act::{read_unless_secret, sent};
use super::bus::{Bus, EDITABLE_TEXT, PROPERTIES, SELECTION, TEXT, VALUE};
use super::node::{Parts, optional, read};
use crate::backend::{CAPTURED_CHARACTERS, Error, Handle, Result};
use crate::tree::{Node, Role};

/// What a container's text has in the place of each child.
const EMBEDDED: char = '\u{fffc}';
const MAX_EMBEDDING: usize = 32;

pub async fn whole(bus: &Bus, element: &Handle) -> Result<String> {
    let node = read(bus, element, Parts::VALUE, None).await?;
    if node.role == Role::ComboBox && !node.has_state("editable") {
        return choice(bus, element, node).await;
    }
    expanded(bus, element.clone(), node, 0).await.map(|(text, _)| text)
}

/// Its own text, or nothing if it has none.
pub async fn plain(bus: &Bus, element: &Handle) -> Result<String> {
    match optional(bus.property::<i32>(element, TEXT, "CharacterCount").await)? {
        ..=0 => Ok(String::new()),
        length => bus.call(element, TEXT, "GetText", &(0, length)).await,
    }
}

pub fn select_all(app: &AtspiApp, element: &Handle) -> Result<()> {
    const LIMIT: std::time::Duration = std::time::Duration::from_secs(1);
    read_unless_secret(app, element, Parts::NONE)?;
    let bus = &app.bus;
    let length = bus.block_on(bus.property::<i32>(element, TEXT, "CharacterCount"))?;
    let answer = match bus.block_on(bus.call::<i32>(element, TEXT, "GetNSelections", &()))? {
        0 => bus.block_on(bus.call(element, TEXT, "AddSelection", &(0, length))),
        _ => bus.block_on(bus.call(element, TEXT, "SetSelection", &(0, 0, length))),
    };
    sent("the selection", answer)?;
    let is_selected = || {
        bus.block_on(bus.call::<(i32, i32)>(element, TEXT, "GetSelection", &(0,)))
            .ok()
            .filter(|&range| range == (0, length))
    };
    let selected =
        crate::base::clock::poll(&crate::base::clock::SystemClock::default(), LIMIT, is_selected);
    selected
        .map(drop)
        .ok_or_else(|| Error::Unsupported("the app did not select the text".to_owned()))
}

/// What a drop-down shows. Its own text may be that of all its options.
async fn choice(bus: &Bus, element: &Handle, node: Node) -> Result<String> {
    let children = optional(bus.children(element).await)?;
    for child in &children {
        if let Some(field) = Some(read(bus, child, Parts::VALUE, None).await?)
            .filter(|field| field.has_state("editable"))
        {
            return Ok(field.value);
        }
    }
    for holder in [element].into_iter().chain(&children) {
        if let Some(chosen) = optional(bus.element(holder, SELECTION, "GetSelectedChild", 0).await)?
        {
            return Ok(read(bus, &chosen, Parts::ALL, None).await?.name);
        }
    }
    if let Some(face) = children.first()
        && read(bus, face, Parts::NONE, None).await?.role.family() == &Role::Button
    {
        return drawn_label(bus, face.clone()).await;
    }
    // Qt has no selection here, and names the drop-down after its option.
    if node.value.is_empty() && !children.is_empty() && !node.is_web() {
        return Ok(read(bus, element, Parts::ALL, None).await?.name);
    }
    Ok(node.value)
}

/// GTK 4 shows the choice deep inside a button, beside a placeholder that has no size.
async fn drawn_label(bus: &Bus, button: Handle) -> Result<String> {
    let mut waiting = vec![button];
    for _ in 0..MAX_EMBEDDING {
        let Some(element) = waiting.pop() else { break };
        let node = read(bus, &element, Parts::ALL, None).await?;
        if node.role == Role::Text && node.placed().is_some() {
            return Ok(node.name);
        }
        waiting.extend(optional(bus.children(&element).await)?.into_iter().rev());
    }
    Ok(String::new())
}

/// The text with that of the children put in, and whether the element starts a line of its own.
fn expanded(
    bus: &Bus,
    element: Handle,
    node: Node,
    depth: usize,
) -> LocalBoxFuture<'_, Result<(String, bool)>> {
    let expand = async move {
        let is_block = matches!(node.attribute("tag"), "div" | "p" | "li" | "pre" | "blockquote")
            || node.role == Role::Heading;
        let is_whole = node.value.chars().count() < CAPTURED_CHARACTERS / 2
            && (!node.is_web() || super::node::is_number_field(&node.attributes));
        if is_whole || node.role == Role::Password {
            return Ok((node.value, is_block));
        }
        let length = optional(bus.property::<i32>(&element, TEXT, "CharacterCount").await)?;
        if length == 0 {
            return Ok((node.value, is_block));
        }
        let raw: String = bus.call(&element, TEXT, "GetText", &(0, length)).await?;
        let mut pieces = raw.split(EMBEDDED);
        let mut text = String::new();
        text.extend(pieces.next());
        for (index, piece) in pieces.enumerate() {
            if let Some(child) =
                embedded(bus, &element, index).await?.filter(|_| depth < MAX_EMBEDDING)
            {
                let node = read(bus, &child, Parts::VALUE, None).await?;
                let (inner, starts_line) = expanded(bus, child, node, depth + 1).await?;
                if starts_line && !text.is_empty() && !text.ends_with('\n') {
                    text.push('\n');
                }
                text += &inner;
            }
            text += piece;
        }
        Ok((text, is_block))
    };
    expand.boxed_local()
}

async fn embedded(bus: &Bus, element: &Handle, index: usize) -> Result<Option<Handle>> {
    match optional(bus.element(element, "org.a11y.atspi.Hypertext", "GetLink", index as i32).await)?
    {
        Some(link) => {
            optional(bus.element(&link, "org.a11y.atspi.Hyperlink", "GetObject", 0).await)
        }
        None => Ok(None),
    }
}

fn as_number(text: &str) -> Option<f64> {
    text.parse::<f64>().ok().filter(|number| number.is_finite())
}

/// A part of a page's date or time field. It is not editable, and ignores a set value, but takes digits.
pub fn is_segment(node: &Node) -> bool {
    node.role == Role::SpinButton && node.is_web() && !node.has_state("editable")
}

/// Chromium's fields can only be typed into. Firefox accepts a text or a number, and does not tell the page.
pub fn must_be_typed(app: &AtspiApp, element: &Handle, text: &str) -> bool {
    let is_on_page = || app.read_parts(element, Parts::NONE).is_ok_and(|node| node.is_web());
    if app.offers(element, EDITABLE_TEXT) == Ok(true) && is_on_page() {
        return true;
    }
    let Ok(has_value) = app.offers(element, VALUE) else { return false };
    match has_value && as_number(text).is_some() {
        // A page's spin button accepts a number, and may ignore it.
        true => app
            .read_parts(element, Parts::NONE)
            .is_ok_and(|node| node.role == Role::SpinButton && node.is_web()),
        false => app.offers(element, EDITABLE_TEXT) == Ok(false),
    }
}

impl AtspiApp {
    /// A slider is never `editable`, and neither is a spin box in Qt.
    pub fn require_editable(&self, node: &Node) -> Result<()> {
        let lacks_state = node.role == Role::Slider
            || is_segment(node)
            || (self.is_qt() && node.role == Role::SpinButton);
        let is_editable =
            (lacks_state || node.has_state("editable")) && !node.has_state("read only");
        is_editable
            .then_some(())
            .ok_or_else(|| Error::Unsupported("the element's text cannot be edited".to_owned()))
    }
}

pub fn set(app: &AtspiApp, element: &Handle, text: &str) -> Result<()> {
    let bus = &app.bus;
    let node = read_unless_secret(app, element, Parts::NONE)?;
    app.require_editable(&node)?;
    if let Some(number) = as_number(text)
        && node.role.is_field()
        && app.offers(element, VALUE)?
    {
        return set_number(app, element, number);
    }
    sent("the text", bus.block_on(bus.call(element, EDITABLE_TEXT, "SetTextContents", &(text,))))
}

pub fn set_number(app: &AtspiApp, element: &Handle, number: f64) -> Result<()> {
    let body = (VALUE, "CurrentValue", Value::from(number));
    sent(
        "the value",
        app.bus.block_on(app.bus.call(element, PROPERTIES, "Set", &body)).map(|()| true),
    )
}
