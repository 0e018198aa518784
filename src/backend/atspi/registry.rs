//! The apps that are on the accessibility bus.

use std::cell::{OnceCell, RefCell};

use futures_util::future::join_all;

use super::AtspiApp;
use super::bus::{self, Addresses, Bus};
use crate::backend::{AppInfo, Error, Handle, Result};

pub struct Registry(Bus);

impl Registry {
    pub fn connect(
        addresses: &Addresses,
        advertised: impl FnOnce() -> Option<String>,
    ) -> Result<Self> {
        Bus::connect(addresses, advertised).map(Self)
    }

    /// An app's name is empty if it gave none.
    pub fn apps(&self) -> Result<Vec<AppInfo>> {
        self.0.block_on(async {
            let roots = self.0.children(&bus::root_of(bus::REGISTRY)).await.map_err(|error| {
                Error::Denied {
                    cause: format!("the accessibility registry cannot be read: {error}"),
                    remedy: "install at-spi2-core and log in again".to_owned(),
                }
            })?;
            let described = join_all(roots.into_iter().map(|root| self.describe(root))).await;
            Ok(described.into_iter().flatten().collect())
        })
    }

    async fn describe(&self, root: Handle) -> Option<AppInfo> {
        let bus = &self.0;
        let pid = bus.pid_of(&root.owner).await.ok()?;
        let about = |name| bus.text_property(&root, bus::APPLICATION, name);
        let (name, toolkit, version) = futures_util::join!(
            bus.text_property(&root, bus::ACCESSIBLE, "Name"),
            about("ToolkitName"),
            about("Version"),
        );
        let toolkit = format!("{} {}", toolkit.unwrap_or_default(), version.unwrap_or_default());
        Some(AppInfo {
            is_silent: name == Err(Error::Busy),
            name: name.unwrap_or_default().trim().to_owned(),
            pid,
            toolkit: toolkit.trim().to_owned(),
            address: root.owner,
            ..AppInfo::default()
        })
    }

    pub fn open(&self, info: &AppInfo) -> AtspiApp {
        AtspiApp {
            info: info.clone(),
            changes: OnceCell::new(),
            bus: self.0.for_one_app(&info.toolkit),
            address: OnceCell::new(),
            cache: RefCell::default(),
            action_connections: RefCell::default(),
        }
    }
}
