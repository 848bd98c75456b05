// What a client knows of the state that Terraform keeps for a configuration. It holds no value from that state.

/** The managed resources of a state. The addresses can be only the first few. */
export type Holdings = { total: number; addresses: string[] };

export type StatePlace =
  /** A local state, which the client has read. */
  | ({ is: 'file'; file: string } & Holdings)
  /** For the worker to read. `isElsewhere` says that the backend names an endpoint of its own. */
  | { is: 's3'; bucket: string; key: string; region?: string; isElsewhere?: boolean }
  | { is: 'unreadable'; reason: string };

export type PriorState = {
  /** As the user gave them, for the commands that a refusal names. */
  path: string;
  folder: string;
  workspace: string;
  places: StatePlace[];
};
