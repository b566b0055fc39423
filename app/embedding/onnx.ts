import protobuf from 'protobufjs';

/** The fields of ONNX's file format that a graph of ours needs. */
const FORMAT = `
  syntax = "proto2";
  message Model { optional int64 ir_version = 1; optional Graph graph = 7; repeated Opset opsets = 8; }
  message Opset { optional int64 version = 2; }
  message Graph {
    repeated Node nodes = 1; optional string name = 2; repeated Tensor constants = 5;
    repeated Value inputs = 11; repeated Value outputs = 12;
  }
  message Node {
    repeated string inputs = 1; repeated string outputs = 2; optional string operator = 4;
    repeated Attribute attributes = 5;
  }
  message Attribute {
    optional string name = 1; optional float f = 2; optional int64 i = 3; repeated int64 ints = 8;
    optional int32 type = 20;
  }
  message Tensor {
    repeated int64 shape = 1; optional int32 type = 2; optional string name = 8; optional bytes data = 9;
    repeated Pair external = 13; optional int32 location = 14;
  }
  message Pair { optional string key = 1; optional string value = 2; }
  message Value { optional string name = 1; optional Type type = 2; }
  message Type { optional TensorType tensor = 1; }
  message TensorType { optional int32 element = 1; }`;

const IR_VERSION = 9;
/** The first with Gelu. */
const OPSET = 20;
const EXTERNAL = 1;
const ELEMENT = { float: 1, int64: 7 };
const ATTRIBUTE_TYPE = { f: 1, i: 2, ints: 7 };

type Attribute = { f: number } | { i: number } | { ints: number[] };

/** Builds an ONNX model with one input and one output, both of floats. Values go by their names. */
export class Graph {
  readonly input = 'input';
  /** These stay out of the model's file, of which the runtime would hold two more copies. */
  readonly matrices: { path: string; data: Uint8Array }[] = [];
  private readonly nodes: object[] = [];
  private readonly constants: object[] = [];

  constant(values: Float32Array | BigInt64Array, shape: number[]): string {
    const name = `constant${this.constants.length}`;
    const type = values instanceof Float32Array ? ELEMENT.float : ELEMENT.int64;
    const data = new Uint8Array(values.buffer, values.byteOffset, values.byteLength);
    if (shape.length < 2) {
      this.constants.push({ name, shape, type, data });
    } else {
      const external = [{ key: 'location', value: name }];
      this.constants.push({ name, shape, type, external, location: EXTERNAL });
      this.matrices.push({ path: name, data });
    }
    return name;
  }

  apply(operator: string, inputs: string[], settings: Record<string, Attribute> = {}): string {
    const output = `${operator} ${this.nodes.length}`;
    const attributes = Object.entries(settings).map(([name, value]) => {
      const type = ATTRIBUTE_TYPE[Object.keys(value)[0] as keyof typeof ATTRIBUTE_TYPE];
      return { name, type, ...value };
    });
    this.nodes.push({ operator, inputs, outputs: [output], attributes });
    return output;
  }

  encode(output: string): Uint8Array {
    const { nodes, constants } = this;
    const floats = (name: string): object[] => [
      { name, type: { tensor: { element: ELEMENT.float } } },
    ];
    const ends = { inputs: floats(this.input), outputs: floats(output) };
    const graph = { name: 'graph', nodes, constants, ...ends };
    const model = protobuf.parse(FORMAT).root.lookupType('Model');
    return model.encode({ irVersion: IR_VERSION, opsets: [{ version: OPSET }], graph }).finish();
  }
}
