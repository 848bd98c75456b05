import { KINDS } from '../resources/index.js';
import { StackError } from '../stack/issues.js';

const SECRET_ARGUMENTS = new Set<string | number>(KINDS.flatMap(({ secret = [] }) => secret));

/**
 * A fault in an expression quotes the text around it, and a failure's message is neither encrypted nor kept from
 * the logs. So the worker says where a secret argument is at fault, and only `validate` says how.
 */
export function withoutSecrets({ issues }: StackError): StackError {
  const message = 'is not valid; "holdfast validate" can say why, as a worker does not quote it';
  return new StackError(
    issues.map((issue) => (issue.path.some((step) => SECRET_ARGUMENTS.has(step)) ? { ...issue, message } : issue)),
  );
}
