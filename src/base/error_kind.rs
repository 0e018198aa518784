//! The kinds of error. Their spelling is a contract: it is in `error[...]`, in JSON and in MCP results.

/// What code branches on. A message is only for people.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    serde::Serialize,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
)]
#[cfg_attr(test, derive(strum::EnumIter))]
#[serde(into = "&'static str")]
#[strum(serialize_all = "kebab-case")]
pub enum ErrorKind {
    AboveMode,
    AdapterInvalid,
    AgentFailed,
    AgentRunning,
    AnchorAmbiguous,
    AnchorDrifted,
    AnchorInvalid,
    AnchorLost,
    AppAmbiguous,
    AppBusy,
    AppClosed,
    AppMissing,
    AppNotFound,
    AppNotReady,
    AppNotRunning,
    AuditUnwritable,
    BadArguments,
    BadProposal,
    BudgetSpent,
    CallFailed,
    CallsSpent,
    Canvas,
    CheckFailed,
    ConfigInvalid,
    ConsentNeeded,
    ContenderMissing,
    Declined,
    DestinationChanged,
    DialogMissing,
    DialogOpen,
    DialogRemains,
    ElementChanged,
    ElementCovered,
    ElementDisabled,
    ExpectationsInvalid,
    FileEncoding,
    FileTooLarge,
    FileUnreadable,
    FileUnusable,
    FileUnwritable,
    FocusMoved,
    Gone,
    GrantsInvalid,
    InstallFailed,
    Interrupted,
    LedgerInvalid,
    LockUnusable,
    MalformedData,
    MirrorStale,
    ModelFailed,
    NeedsMacos,
    NoAgent,
    NoAnswer,
    NoDesktop,
    NoEffect,
    NoModel,
    NoPath,
    NoPermission,
    NoSuchElement,
    NoSuchPack,
    NoSuchPath,
    NoSuchSession,
    NoSuchTool,
    NoSuchWindow,
    NoThread,
    NoTrace,
    NoWindow,
    NotASuite,
    NotAllowed,
    NotEnglish,
    NotFound,
    NotGranted,
    NotLooked,
    NotRestored,
    NotText,
    NothingMeasured,
    NothingRecorded,
    OtherPlatform,
    OutcomeUnknown,
    PackInvalid,
    PassRateLow,
    PasswordField,
    PeerFailed,
    PreconditionUnmet,
    PromptOpen,
    Protected,
    QueueTimeout,
    RecordingIncomplete,
    RecordingInvalid,
    Refused,
    ReportInvalid,
    ScriptFailed,
    SecureInput,
    ServerFailed,
    ServiceFailed,
    SessionRefused,
    SignalFailed,
    StartFailed,
    SuiteInvalid,
    SurvivalLow,
    SwitchedOff,
    TargetChanged,
    Timeout,
    TooQuick,
    ToolsUnfit,
    TraceInvalid,
    TreePartial,
    UnexpectedRole,
    Unsupported,
    Usage,
    WindowAmbiguous,
    Withheld,
    WrongKind,
    WrongPlatform,
    // From here to the end: the codes that clients of OmniFocus servers know.
    #[strum(serialize = "ambiguous_match")]
    OmnifocusAmbiguousMatch,
    #[strum(serialize = "dry_run")]
    OmnifocusDryRun,
    #[strum(serialize = "folder_not_active")]
    OmnifocusFolderNotActive,
    #[strum(serialize = "folder_not_found")]
    OmnifocusFolderNotFound,
    #[strum(serialize = "idempotency_conflict")]
    OmnifocusIdempotencyConflict,
    #[strum(serialize = "mutually_exclusive_tags")]
    OmnifocusMutuallyExclusiveTags,
    #[strum(serialize = "not_found")]
    OmnifocusNotFound,
    #[strum(serialize = "outcome_unknown")]
    OmnifocusOutcomeUnknown,
    #[strum(serialize = "parent_not_active")]
    OmnifocusParentNotActive,
    #[strum(serialize = "parent_not_allowed")]
    OmnifocusParentNotAllowed,
    #[strum(serialize = "parent_not_found")]
    OmnifocusParentNotFound,
    #[strum(serialize = "partial_success")]
    OmnifocusPartialSuccess,
    #[strum(serialize = "project_not_active")]
    OmnifocusProjectNotActive,
    #[strum(serialize = "project_not_found")]
    OmnifocusProjectNotFound,
    #[strum(serialize = "tag_not_allowed")]
    OmnifocusTagNotAllowed,
    #[strum(serialize = "tag_not_found")]
    OmnifocusTagNotFound,
    #[strum(serialize = "verification_failed")]
    OmnifocusVerificationFailed,
    #[strum(serialize = "write_disabled")]
    OmnifocusWriteDisabled,
}

impl<'de> serde::Deserialize<'de> for ErrorKind {
    fn deserialize<D: serde::Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        String::deserialize(source)?.parse().map_err(serde::de::Error::custom)
    }
}

impl ErrorKind {
    /// As in `anchor-lost`.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Whether an anchor failed to resolve to its element.
    pub fn is_anchor_miss(self) -> bool {
        matches!(self, Self::AnchorLost | Self::AnchorAmbiguous | Self::AnchorDrifted)
    }

    /// Whether it is one of the codes that clients of OmniFocus servers know.
    pub fn is_omnifocus_code(self) -> bool {
        self >= Self::OmnifocusAmbiguousMatch
    }
}
