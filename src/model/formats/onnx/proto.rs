//! The parts of ONNX's protobuf messages that we write, with the field numbers of its schema.

use prost::Message;
use prost::bytes::Bytes;

/// `TensorProto.DataType`.
#[derive(Clone, Copy)]
pub(super) enum DataType {
    Float = 1,
    Int64 = 7,
    Double = 11,
}

#[derive(Message)]
pub(super) struct Model {
    #[prost(int64, tag = 1)]
    pub ir_version: i64,
    #[prost(string, tag = 2)]
    pub producer_name: String,
    #[prost(message, required, tag = 7)]
    pub graph: Graph,
    #[prost(message, repeated, tag = 8)]
    pub opset_import: Vec<OperatorSet>,
    #[prost(message, repeated, tag = 14)]
    pub metadata_props: Vec<Property>,
}

#[derive(Message)]
pub(super) struct OperatorSet {
    #[prost(string, required, tag = 1)]
    pub domain: String,
    #[prost(int64, tag = 2)]
    pub version: i64,
}

#[derive(Message)]
pub(super) struct Property {
    #[prost(string, tag = 1)]
    pub key: String,
    #[prost(string, required, tag = 2)]
    pub value: String,
}

#[derive(Message)]
pub(super) struct Graph {
    #[prost(message, repeated, tag = 1)]
    pub node: Vec<Node>,
    #[prost(string, tag = 2)]
    pub name: String,
    #[prost(message, repeated, tag = 5)]
    pub initializer: Vec<Tensor>,
    #[prost(message, repeated, tag = 11)]
    pub input: Vec<ValueInfo>,
    #[prost(message, repeated, tag = 12)]
    pub output: Vec<ValueInfo>,
}

#[derive(Message)]
pub(super) struct Node {
    #[prost(string, repeated, tag = 1)]
    pub input: Vec<String>,
    #[prost(string, repeated, tag = 2)]
    pub output: Vec<String>,
    #[prost(string, tag = 4)]
    pub op_type: String,
    #[prost(message, repeated, tag = 5)]
    pub attribute: Vec<Attribute>,
    #[prost(string, tag = 7)]
    pub domain: String,
}

#[derive(Message)]
pub(super) struct Attribute {
    #[prost(string, tag = 1)]
    name: String,
    #[prost(int64, optional, tag = 3)]
    int: Option<i64>,
    #[prost(message, optional, tag = 5)]
    tensor: Option<Tensor>,
    #[prost(float, repeated, tag = 7)]
    floats: Vec<f32>,
    #[prost(int64, repeated, tag = 8)]
    ints: Vec<i64>,
    #[prost(bytes = "bytes", repeated, tag = 9)]
    strings: Vec<Bytes>,
    /// `AttributeProto.AttributeType`: which of the fields above is set.
    #[prost(int32, tag = 20)]
    kind: i32,
}

impl Attribute {
    pub fn of_int(name: &str, int: i64) -> Self {
        Self { name: name.into(), kind: 2, int: Some(int), ..Self::default() }
    }

    pub fn of_tensor(name: &str, tensor: Tensor) -> Self {
        Self { name: name.into(), kind: 4, tensor: Some(tensor), ..Self::default() }
    }

    pub fn of_floats(name: &str, floats: Vec<f32>) -> Self {
        Self { name: name.into(), kind: 6, floats, ..Self::default() }
    }

    pub fn of_ints(name: &str, ints: Vec<i64>) -> Self {
        Self { name: name.into(), kind: 7, ints, ..Self::default() }
    }

    pub fn of_strings(name: &str, strings: Vec<Bytes>) -> Self {
        Self { name: name.into(), kind: 8, strings, ..Self::default() }
    }
}

#[derive(Message)]
pub(super) struct Tensor {
    #[prost(int64, repeated, tag = 1)]
    pub dims: Vec<i64>,
    #[prost(int32, tag = 2)]
    pub data_type: i32,
    #[prost(int64, repeated, tag = 7)]
    pub int64_data: Vec<i64>,
    #[prost(string, tag = 8)]
    pub name: String,
    #[prost(double, repeated, tag = 10)]
    pub double_data: Vec<f64>,
}

impl Tensor {
    pub fn doubles(shape: &[usize], double_data: Vec<f64>) -> Self {
        Self { double_data, ..Self::shaped(shape, DataType::Double) }
    }

    pub fn ints(shape: &[usize], int64_data: Vec<i64>) -> Self {
        Self { int64_data, ..Self::shaped(shape, DataType::Int64) }
    }

    fn shaped(shape: &[usize], data_type: DataType) -> Self {
        Self { dims: shape.iter().map(|&len| len as i64).collect(), data_type: data_type as i32, ..Self::default() }
    }
}

#[derive(Message)]
pub(super) struct ValueInfo {
    #[prost(string, tag = 1)]
    name: String,
    #[prost(message, required, tag = 2)]
    kind: Type,
}

impl ValueInfo {
    /// Any number of rows of `cols` floats.
    pub fn rows(name: &str, cols: usize) -> Self {
        let dim = vec![
            Dimension { dim_value: None, dim_param: Some("rows".into()) },
            Dimension { dim_value: Some(cols as i64), dim_param: None },
        ];
        let tensor_type = TensorType { elem_type: DataType::Float as i32, shape: Shape { dim } };
        Self { name: name.into(), kind: Type { tensor_type } }
    }
}

#[derive(Message)]
struct Type {
    #[prost(message, required, tag = 1)]
    tensor_type: TensorType,
}

#[derive(Message)]
struct TensorType {
    #[prost(int32, tag = 1)]
    elem_type: i32,
    #[prost(message, required, tag = 2)]
    shape: Shape,
}

#[derive(Message)]
struct Shape {
    #[prost(message, repeated, tag = 1)]
    dim: Vec<Dimension>,
}

#[derive(Message)]
struct Dimension {
    #[prost(int64, optional, tag = 1)]
    dim_value: Option<i64>,
    #[prost(string, optional, tag = 2)]
    dim_param: Option<String>,
}
