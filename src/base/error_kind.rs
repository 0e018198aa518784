//! The kinds of error. Their spelling is a contract: it is in `error[...]`, in JSON and in MCP results.

/// What code branches on. A message is only for people. docs/errors.md is generated from these comments.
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
#[cfg_attr(test, derive(strum::EnumIter, strum::EnumMessage))]
#[serde(into = "&'static str")]
#[strum(serialize_all = "kebab-case")]
pub enum ErrorKind {
    /// The server's mode does not allow this call.
    AboveMode,
    /// A benchmark adapter file is invalid.
    AdapterInvalid,
    /// The resident agent could not start.
    AgentFailed,
    /// A resident agent is running already.
    AgentRunning,
    /// Several elements fit the anchor.
    AnchorAmbiguous,
    /// The element has another label now.
    AnchorDrifted,
    /// An anchor is malformed.
    AnchorInvalid,
    /// No element fits the anchor.
    AnchorLost,
    /// Several apps or traces match the name.
    AppAmbiguous,
    /// The app did not answer in time.
    AppBusy,
    /// A model may not use this app, such as a terminal.
    AppClosed,
    /// The app is not installed.
    AppMissing,
    /// No running app matches the name.
    AppNotFound,
    /// The app is still starting or loading.
    AppNotReady,
    /// The app is not running.
    AppNotRunning,
    /// The audit log cannot be written, so nothing was sent.
    AuditUnwritable,
    /// An argument is missing, unknown or invalid.
    BadArguments,
    /// A model proposed a tool that cannot be built.
    BadProposal,
    /// The benchmark has reached `--max-usd`.
    BudgetSpent,
    /// A benchmark contender's call failed.
    CallFailed,
    /// `VENT_MAX_MODEL_CALLS` has been reached.
    CallsSpent,
    /// The window's content has no accessibility tree.
    Canvas,
    /// The app did not reach the state that the tool expects.
    CheckFailed,
    /// `config.toml` is invalid.
    ConfigInvalid,
    /// The action needs your confirmation, and there is no way to ask.
    ConsentNeeded,
    /// A benchmark contender is not installed.
    ContenderMissing,
    /// You said no, or did not answer.
    Declined,
    /// An OmniFocus destination changed just before the write.
    DestinationChanged,
    /// The expected dialog did not open.
    DialogMissing,
    /// A dialog blocks the element.
    DialogOpen,
    /// A dialog that the call opened is still open.
    DialogRemains,
    /// The element changed between finding it and acting.
    ElementChanged,
    /// Something lies over the element.
    ElementCovered,
    /// The element is disabled.
    ElementDisabled,
    /// The gate's expectations file is invalid.
    ExpectationsInvalid,
    /// A file is neither UTF-8 nor UTF-16.
    FileEncoding,
    /// A file is over its size limit.
    FileTooLarge,
    /// A file cannot be read.
    FileUnreadable,
    /// A system tool cannot use the path.
    FileUnusable,
    /// A file cannot be written.
    FileUnwritable,
    /// Another window took the focus during typing.
    FocusMoved,
    /// The app, window or element no longer exists.
    Gone,
    /// `grants.json` is invalid.
    GrantsInvalid,
    /// A benchmark contender could not be installed.
    InstallFailed,
    /// The run was interrupted or cancelled.
    Interrupted,
    /// The record of earlier OmniFocus writes is invalid.
    LedgerInvalid,
    /// A lock file cannot be used.
    LockUnusable,
    /// OmniFocus returned unexpected data.
    MalformedData,
    /// With `VENT_CHECK_MIRROR`, the cached tree gave another element than a full read.
    MirrorStale,
    /// The model gave no usable answer.
    ModelFailed,
    /// It runs only on macOS.
    NeedsMacos,
    /// No resident agent is running.
    NoAgent,
    /// Input ended before a question was answered.
    NoAnswer,
    /// There is no desktop or accessibility service to use.
    NoDesktop,
    /// An action or perturbation changed nothing.
    NoEffect,
    /// No model is configured.
    NoModel,
    /// vent cannot find its own executable.
    NoPath,
    /// The system has not given a permission.
    NoPermission,
    /// No element has that number or reference.
    NoSuchElement,
    /// No pack has that name.
    NoSuchPack,
    /// The tree has no element at that path.
    NoSuchPath,
    /// No test session has that name.
    NoSuchSession,
    /// The pack has no such tool.
    NoSuchTool,
    /// No single window has that title.
    NoSuchWindow,
    /// A thread could not be started.
    NoThread,
    /// `vent explore` has not been run on that app.
    NoTrace,
    /// The app has no window.
    NoWindow,
    /// It works only on an app that a suite started.
    NotASuite,
    /// The path or program is not on your allowlist.
    NotAllowed,
    /// The app is not in English, so vent cannot tell which controls are safe to explore.
    NotEnglish,
    /// The program, process or file does not exist.
    NotFound,
    /// The app has no grant.
    NotGranted,
    /// Live mode must look at an app before acting on it.
    NotLooked,
    /// A change could not be undone.
    NotRestored,
    /// The file is not text.
    NotText,
    /// The run produced no result.
    NothingMeasured,
    /// No step was recorded.
    NothingRecorded,
    /// The pack is for another platform.
    OtherPlatform,
    /// An effect was sent, and may or may not have happened. Look at the app before you retry.
    OutcomeUnknown,
    /// The pack is invalid.
    PackInvalid,
    /// Fewer calls passed than `--min-pass-rate`.
    PassRateLow,
    /// vent never reads or writes a password field.
    PasswordField,
    /// A process that the benchmark or the harness talks to failed.
    PeerFailed,
    /// The app is not in the state that the tool starts from.
    PreconditionUnmet,
    /// No input is sent while you are being asked for a grant.
    PromptOpen,
    /// The path is protected.
    Protected,
    /// The call could not start before its deadline, and sent nothing.
    QueueTimeout,
    /// Some demonstrated actions were not recorded.
    RecordingIncomplete,
    /// A recording is invalid.
    RecordingInvalid,
    /// A safety rule forbids the action.
    Refused,
    /// A report is invalid, or is from an earlier run.
    ReportInvalid,
    /// An AppleScript or OmniFocus script failed.
    ScriptFailed,
    /// macOS's secure keyboard entry is on.
    SecureInput,
    /// The MCP server could not start.
    ServerFailed,
    /// The agent's login service could not be changed.
    ServiceFailed,
    /// The limit on test sessions or their programs has been reached.
    SessionRefused,
    /// The signal could not be sent.
    SignalFailed,
    /// A program could not be started.
    StartFailed,
    /// A suite is invalid.
    SuiteInvalid,
    /// Fewer anchors survived than `--min-survival`.
    SurvivalLow,
    /// The tool needs a setting that is off.
    SwitchedOff,
    /// The file or process changed after you confirmed.
    TargetChanged,
    /// A wait or a command ran out of time.
    Timeout,
    /// A demonstrated action came too soon after the last one.
    TooQuick,
    /// The proposed tools do not make a valid pack.
    ToolsUnfit,
    /// A trace is invalid.
    TraceInvalid,
    /// Part of the tree could not be read, so the element may not be unique.
    TreePartial,
    /// The element lacks the role that the step expects.
    UnexpectedRole,
    /// This element, app or desktop cannot do that.
    Unsupported,
    /// The command line is invalid.
    Usage,
    /// vent cannot tell which window is meant.
    WindowAmbiguous,
    /// The server does not offer the tool, as after a failed verification.
    Withheld,
    /// The path is another kind of thing, such as a folder.
    WrongKind,
    /// The suite is for another platform.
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
