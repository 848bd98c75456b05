// What one activity must not repeat. Its calls hold sensitive values, and a service's messages can quote them.
import { AsyncLocalStorage } from 'node:async_hooks';
import { StackError } from '../language/issues.js';
import type { JsonObject } from '../model/json.js';
import { redacted, searchable, sensitiveTexts } from '../model/sensitive.js';
import type { Catalog } from './catalog.js';

const scopes = new AsyncLocalStorage<{ catalog: Catalog; texts: Set<string>; sought?: string[] }>();

/** Runs an activity. Whatever it withholds is from then on taken out of its problems and its logs. */
export function redacting<T>(catalog: Catalog, work: () => T): T {
  return scopes.run({ catalog, texts: new Set() }, work);
}

export function withholdTexts(texts: readonly string[]): void {
  const scope = scopes.getStore();
  if (!scope) return;
  for (const text of texts) scope.texts.add(text);
  scope.sought = undefined;
}

/** @param sensitive The arguments among these that hold a sensitive value. */
export function withhold(all: readonly JsonObject[], sensitive: readonly string[] | undefined): void {
  withholdTexts(sensitiveTexts(all, sensitive));
}

export function redact(text: string): string {
  const scope = scopes.getStore();
  if (!scope) return text;
  scope.sought ??= searchable([...scope.texts].flatMap(spellingsOf));
  return redacted(text, scope.sought);
}

/** As it may be sent, or come back. */
function spellingsOf(text: string): string[] {
  return [text, text.toLowerCase(), JSON.stringify(text).slice(1, -1), Buffer.from(text).toString('base64')];
}

/**
 * A fault in an expression quotes the text around it, and a failure's message is neither encrypted nor kept from
 * the logs. So the worker says where a secret argument is at fault, and only `validate` says how.
 */
export function redactIssues({ issues }: StackError): StackError {
  const secret = new Set<string | number>(scopes.getStore()?.catalog.kinds.flatMap((kind) => kind.secret ?? []));
  const unquoted = 'is not valid; "holdfast validate" can say why, as a worker does not quote it';
  return new StackError(
    issues.map((issue) => ({
      ...issue,
      message: issue.path.some((step) => secret.has(step)) ? unquoted : redact(issue.message),
    })),
  );
}
