//! The published schemas follow from the types. `VENT_UPDATE_SCHEMAS=1` writes them again.

use schemars::generate::SchemaSettings;

use super::Report;
use super::verification::VerifyReport;
use crate::base::json;

#[test]
fn the_published_schemas_are_those_of_the_types() {
    let generator = || SchemaSettings::draft2020_12().for_deserialize().into_generator();
    let schemas = [
        ("report", generator().into_root_schema_for::<Report>()),
        ("verify-report", generator().into_root_schema_for::<VerifyReport>()),
    ];
    for (name, schema) in schemas {
        let path = format!("{}/schemas/{name}.schema.json", env!("CARGO_MANIFEST_DIR"));
        if std::env::var_os("VENT_UPDATE_SCHEMAS").is_some() {
            std::fs::write(&path, json::pretty(&schema)).unwrap();
        }
        assert!(
            std::fs::read_to_string(&path).unwrap() == json::pretty(&schema),
            "{path} is out of date"
        );
    }
}
