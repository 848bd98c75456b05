// Terraform's plugin protocol, versions 5 and 6, as far as Holdfast speaks it. The two differ in a few names and in one
// field's number.
import protobuf from 'protobufjs';

export type Protocol = 5 | 6;

export interface Dynamic {
  msgpack?: Uint8Array;
  json?: Uint8Array;
}

export interface AttributePath {
  steps?: { name?: string; key?: string; index?: number }[];
}

export interface Diagnostic {
  /** 1 is an error, and 2 a warning. */
  severity?: number;
  summary?: string;
  detail?: string;
  attribute?: AttributePath;
}

export interface Attribute {
  name: string;
  type?: Uint8Array;
  nested?: { attributes?: Attribute[]; nesting: number };
  required?: boolean;
  optional?: boolean;
  computed?: boolean;
  sensitive?: boolean;
  writeOnly?: boolean;
}

export interface Block {
  attributes?: Attribute[];
  blocks?: { name: string; block?: Block; nesting: number; least?: number; most?: number }[];
}

export interface Schema {
  version?: number;
  block?: Block;
}

export interface Parameter {
  type: Uint8Array;
  allowsNull?: boolean;
}

export interface Identity {
  data?: Dynamic;
}

interface Stored {
  state?: Dynamic;
  private?: Uint8Array;
  identity?: Identity;
}

/** Every field that any reply has. */
export interface Reply extends Stored {
  diagnostics?: Diagnostic[];
  requiresReplace?: AttributePath[];
  imported?: (Stored & { type?: string })[];
  error?: { text?: string };
  provider?: Schema;
  resources?: Record<string, Schema>;
  data?: Record<string, Schema>;
  ephemeral?: Record<string, Schema>;
  functions?: Record<string, { parameters?: Parameter[]; rest?: Parameter; result: { type: Uint8Array } }>;
  identities?: Record<string, { attributes?: { name: string; type: Uint8Array; isRequired?: boolean }[] }>;
}

const SHARED = (protocol: Protocol): string => `
  message Dynamic { bytes msgpack = 1; bytes json = 2; }
  message Identity { Dynamic data = 1; }
  message Raw { bytes json = 1; }
  message Capabilities { bool writeOnly = 2; }
  message Step { oneof selector { string name = 1; string key = 2; int64 index = 3; } }
  message Path { repeated Step steps = 1; }
  message Diagnostic { int32 severity = 1; string summary = 2; string detail = 3; Path attribute = 4; }
  message Nested { repeated Attribute attributes = 1; int32 nesting = 3; }
  message Attribute {
    string name = 1; bytes type = 2; bool required = 4; bool optional = 5; bool computed = 6; bool sensitive = 7;
    ${protocol === 5 ? 'bool writeOnly = 10;' : 'Nested nested = 10; bool writeOnly = 11;'}
  }
  message Inner { string name = 1; Block block = 2; int32 nesting = 3; int64 least = 4; int64 most = 5; }
  message Block { repeated Attribute attributes = 2; repeated Inner blocks = 3; }
  message Schema { int64 version = 1; Block block = 2; }
  message Parameter { bytes type = 2; bool allowsNull = 3; }
  message Result { bytes type = 1; }
  message Function { repeated Parameter parameters = 1; Parameter rest = 2; Result result = 3; }
  message Key { string name = 1; bytes type = 2; bool isRequired = 3; }
  message Keys { repeated Key attributes = 2; }
  message Imported { string type = 1; Dynamic state = 2; bytes private = 3; Identity identity = 4; }
  message Failure { string text = 1; }`;

const DIAGNOSTICS = 'repeated Diagnostic diagnostics';

/** For each call: its name in version 6, the fields of its request and of its reply, and its name in version 5. */
const CALLS = {
  schema: [
    'GetProviderSchema',
    '',
    `Schema provider = 1; map<string, Schema> resources = 2; map<string, Schema> data = 3; ${DIAGNOSTICS} = 4;
     map<string, Function> functions = 7; map<string, Schema> ephemeral = 8;`,
    'GetSchema',
  ],
  identities: ['GetResourceIdentitySchemas', '', `map<string, Keys> identities = 1; ${DIAGNOSTICS} = 2;`],
  configure: [
    'ConfigureProvider',
    'string version = 1; Dynamic config = 2; Capabilities capabilities = 3;',
    `${DIAGNOSTICS} = 1;`,
    'Configure',
  ],
  validate: [
    'ValidateResourceConfig',
    'string type = 1; Dynamic config = 2; Capabilities capabilities = 3;',
    `${DIAGNOSTICS} = 1;`,
    'ValidateResourceTypeConfig',
  ],
  validateData: [
    'ValidateDataResourceConfig',
    'string type = 1; Dynamic config = 2;',
    `${DIAGNOSTICS} = 1;`,
    'ValidateDataSourceConfig',
  ],
  upgrade: [
    'UpgradeResourceState',
    'string type = 1; int64 version = 2; Raw raw = 3;',
    `Dynamic state = 1; ${DIAGNOSTICS} = 2;`,
  ],
  read: [
    'ReadResource',
    'string type = 1; Dynamic state = 2; bytes private = 3; Identity identity = 6;',
    `Dynamic state = 1; ${DIAGNOSTICS} = 2; bytes private = 3; Identity identity = 5;`,
  ],
  plan: [
    'PlanResourceChange',
    `string type = 1; Dynamic prior = 2; Dynamic proposed = 3; Dynamic config = 4; bytes private = 5;
     Identity identity = 8;`,
    `Dynamic state = 1; repeated Path requiresReplace = 2; bytes private = 3; ${DIAGNOSTICS} = 4; Identity identity = 7;`,
  ],
  apply: [
    'ApplyResourceChange',
    `string type = 1; Dynamic prior = 2; Dynamic planned = 3; Dynamic config = 4; bytes private = 5;
     Identity identity = 7;`,
    `Dynamic state = 1; bytes private = 2; ${DIAGNOSTICS} = 3; Identity identity = 5;`,
  ],
  import: [
    'ImportResourceState',
    'string type = 1; string id = 2; Identity identity = 4;',
    `repeated Imported imported = 1; ${DIAGNOSTICS} = 2;`,
  ],
  readData: ['ReadDataSource', 'string type = 1; Dynamic config = 2;', `Dynamic state = 1; ${DIAGNOSTICS} = 2;`],
  open: [
    'OpenEphemeralResource',
    'string type = 1; Dynamic config = 2;',
    `${DIAGNOSTICS} = 1; Dynamic state = 3; bytes private = 4;`,
  ],
  close: ['CloseEphemeralResource', 'string type = 1; bytes private = 2;', `${DIAGNOSTICS} = 1;`],
  callFunction: [
    'CallFunction',
    'string name = 1; repeated Dynamic values = 2;',
    'Dynamic state = 1; Failure error = 2;',
  ],
  stop: ['StopProvider', '', '', 'Stop'],
} satisfies Record<string, [string, string, string] | [string, string, string, string]>;

export type CallName = keyof typeof CALLS;

export interface Method {
  path: string;
  encode(request: object): Buffer;
  decode(bytes: Buffer): Reply;
}

const roots = new Map<Protocol, protobuf.Root>();

export function methodOf(protocol: Protocol, name: CallName): Method {
  const root = roots.get(protocol) ?? parse(protocol);
  roots.set(protocol, root);
  const [request, reply] = [root.lookupType(`${name}Request`), root.lookupType(`${name}Reply`)];
  const [path, , , older = path] = CALLS[name];
  return {
    path: `/tfplugin${protocol}.Provider/${protocol === 5 ? older : path}`,
    encode: (message) => Buffer.from(request.encode(message).finish()),
    decode: (bytes) => reply.toObject(reply.decode(bytes), { longs: Number }),
  };
}

function parse(protocol: Protocol): protobuf.Root {
  const messages = Object.entries(CALLS).map(
    ([name, [, request, reply]]) => `message ${name}Request { ${request} } message ${name}Reply { ${reply} }`,
  );
  return protobuf.parse(`syntax = "proto3"; ${SHARED(protocol)} ${messages.join('\n')}`, { keepCase: true }).root;
}
