//! The ways in which a call to an app can fail. Callers treat each differently.

use crate::base::{ErrorKind, Problem};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("the app did not answer in time")]
    Busy,
    #[error("the element is gone")]
    ElementGone,
    #[error("the window is gone")]
    WindowGone,
    #[error("the app is gone")]
    AppGone,
    #[error("the process is gone")]
    ProcessGone,
    #[error("the accessibility bus is gone")]
    #[cfg_attr(target_os = "macos", allow(dead_code))]
    BusGone,

    #[error("{cause}")]
    Denied { cause: String, remedy: String },
    #[error("{0}")]
    Unsupported(String),
    /// The effect was sent, and may have happened in whole or in part.
    #[error("{0}; it may have taken effect")]
    OutcomeUnknown(String),
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let message = error.to_string();
        match error {
            Error::Busy => Self::failed(ErrorKind::AppBusy, message)
                .hint("close any dialog that it shows, or wait until it responds"),
            Error::ElementGone
            | Error::WindowGone
            | Error::AppGone
            | Error::ProcessGone
            | Error::BusGone => Self::failed(ErrorKind::Gone, message)
                .cli_hint("look again with `vent inspect APP`"),
            Error::Denied { remedy, .. } => {
                Self::unmeasurable(ErrorKind::NoDesktop, message).hint(remedy)
            }
            Error::Unsupported(_) => Self::failed(ErrorKind::Unsupported, message)
                .cli_hint("`vent inspect APP` shows what each element can do"),
            Error::OutcomeUnknown(_) => Self::failed(ErrorKind::OutcomeUnknown, message)
                .hint("look at the app before you try again"),
        }
    }
}
