//! A client with no model behind it, for trying focal out and for tests.

use serde_json::Value;

use super::{Client, Fault, Provider, Reply, Request, async_trait};

/// Fills in the request's schema from the request's topics. Deterministic and offline.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct Fake;

#[async_trait]
impl Client for Fake {
    fn provider(&self) -> &str {
        Provider::Fake.as_str()
    }

    fn model(&self) -> &str {
        Provider::Fake.as_str()
    }

    async fn complete(&self, request: &Request) -> Result<Reply, Fault> {
        let topic = request.topics.first().cloned().unwrap_or_default();
        Ok(Reply::new(fill(&request.schema, request, &topic, None).to_string()))
    }
}

/// `list` is the name of the array that this value is inside.
fn fill(schema: &Value, request: &Request, topic: &(String, String), list: Option<&str>) -> Value {
    match (schema["type"].as_str(), list) {
        (Some("object"), _) => {
            let properties = schema["properties"].as_object().into_iter().flatten();
            let filled = properties.map(|(name, property)| {
                let topic = request.topics.iter().find(|topic| topic.0 == *name).unwrap_or(topic);
                let list = if property["type"] == "array" { Some(name.as_str()) } else { list };
                (name.clone(), fill(property, request, topic, list))
            });
            Value::Object(filled.collect())
        }
        // Only real parameters may be named in `arguments`.
        (Some("array"), _) if schema["items"]["type"] == "object" && list != Some("arguments") => {
            vec![fill(&schema["items"], request, topic, list)].into()
        }
        (Some("array"), _) => Value::Array(Vec::new()),
        (Some("string"), _) if schema["enum"].is_array() => schema["enum"][0].clone(),
        (Some("string"), None) => format!("[fake] {}: {}", topic.0, topic.1).into(),
        (Some("string"), Some(list)) => format!("[fake] one of the {list} of {}", topic.0).into(),
        (Some("boolean"), _) => false.into(),
        _ => Value::Null,
    }
}
