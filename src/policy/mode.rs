//! The ceiling that a server's tools stay under.

use crate::pack::Risk;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
pub enum Mode {
    ReadOnly,
    ReadWrite,
    Admin,
}

impl Mode {
    pub const ALL: [Self; 3] = [Self::ReadOnly, Self::ReadWrite, Self::Admin];

    pub fn name(self) -> &'static str {
        ["read-only", "read-write", "admin"][self as usize]
    }

    /// A pack's `high` tool needs no more than another change, because each call of it is asked about.
    pub fn needed_for(risk: Risk) -> Self {
        if risk == Risk::ReadOnly { Self::ReadOnly } else { Self::ReadWrite }
    }
}
