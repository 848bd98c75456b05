import { createInterface } from 'node:readline/promises';
import { styleText } from 'node:util';

export type Tone = 'green' | 'yellow' | 'red' | 'dim' | 'bold';

export type Line = string | { text: string; tone?: Tone };

/** Users' text, and EC2's, must not move the cursor, start an escape code or reverse the line. */
export function printable(text: string): string {
  return text.replace(
    /[\p{Cc}\p{Bidi_Control}]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** Everything that the CLI shows as text comes through here. */
export function paint(lines: Line[], stream: NodeJS.WriteStream): string {
  const hasColour = stream.isTTY && !process.env.NO_COLOR;
  const painted = lines.map((line) => {
    const { text, tone } = typeof line === 'string' ? { text: line, tone: undefined } : line;
    return hasColour && tone ? styleText(tone, printable(text), { validateStream: false }) : printable(text);
  });
  return painted.join('\n');
}

export function print(lines: Line[], stream: NodeJS.WriteStream = process.stdout): void {
  if (lines.length > 0) stream.write(`${paint(lines, stream)}\n`);
}

/** For what a program may read: a pipe or a file gets the text itself, and only a terminal gets it made harmless. */
export function printData(text: string, stream: NodeJS.WriteStream = process.stdout): void {
  if (stream.isTTY) print(text.split('\n'), stream);
  else stream.write(`${text}\n`);
}

export function printJson(value: unknown): void {
  printData(JSON.stringify(value, null, 2));
}

/** For all that is not a result. */
export function note(...lines: Line[]): void {
  print(lines, process.stderr);
}

export function report<T>(json: boolean | undefined, result: T, render: (result: T) => Line[]): void {
  if (json) printJson(result);
  else print(render(result));
}

export function canAsk(): boolean {
  return Boolean(process.stdin.isTTY && process.stderr.isTTY);
}

/** Ctrl-C and the end of input both give an empty answer. */
export async function answerTo(question: string): Promise<string> {
  const prompt = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<string>((resolve) => prompt.once('close', () => resolve('')));
  const answer = await Promise.race([prompt.question(`${printable(question)} `).catch(() => ''), closed]);
  prompt.close();
  return answer.trim();
}

export async function confirm(question: string): Promise<boolean> {
  return /^y(es)?$/i.test(await answerTo(`${question} [y/N]`));
}
