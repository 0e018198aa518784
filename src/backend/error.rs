//! The ways in which a call to an app can fail. Callers treat each differently.

use crate::base::Problem;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("the app did not answer in time")]
    Busy,
    #[error("the {0} is gone")]
    Gone(&'static str),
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
            Error::Busy => Self::failed("app-busy", message)
                .hint("close any dialog that it shows, or wait until it responds"),
            Error::Gone(_) => {
                Self::failed("gone", message).hint("look again with `vent inspect APP`")
            }
            Error::Denied { remedy, .. } => Self::unmeasurable("no-desktop", message).hint(remedy),
            Error::Unsupported(_) => Self::failed("unsupported", message)
                .hint("`vent inspect APP` shows what each element can do"),
            Error::OutcomeUnknown(_) => Self::failed("outcome-unknown", message)
                .hint("look at the app before you try again"),
        }
    }
}
