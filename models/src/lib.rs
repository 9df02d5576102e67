//! The trained models that the `framecast` crate embeds, as the bytes of ONNX files.

/// The `general` model: a correction to the compositing cost of any network, scheme and size.
pub const GENERAL: &[u8] = include_bytes!("../general.onnx");

/// The same for the compositor of release 0.1.0, which finishes each step before it starts the next.
/// The constants in that release's cluster files hold only together with this model.
pub const GENERAL_STEPWISE: &[u8] = include_bytes!("../general-stepwise.onnx");

/// The same for IceT, which is ParaView's compositor.
pub const ICET: &[u8] = include_bytes!("../icet.onnx");

/// The `thesis` model: 2-3 swap of 8-byte pixels at 16 Gb/s, on 1 to 33 nodes.
pub const THESIS: &[u8] = include_bytes!("../thesis.onnx");
