import type { Issue } from './issues.js';

/** What marks a line, or the argument that it names, as one that could hold a secret. */
export const SECRET_WORDS =
  /sensitive\s*\(|user_data|passw|secret|token|private_key|access_key|external_id|:\/\/\S{0,200}@/i;

const LONGEST_QUOTE = 200;

/** The text of a file, which can be quoted in an error except where it could hold a secret. */
export class SourceText {
  private readonly concealed: [at: number, end: number][] = [];
  private lineStarts?: number[];

  constructor(
    readonly file: string,
    readonly text: string,
  ) {}

  conceal(at = 0, end = this.text.length): void {
    this.concealed.push([at, end]);
  }

  lineAt(at: number): number {
    this.lineStarts ??= [0, ...Array.from(this.text.matchAll(/\n/g), ({ index }) => index + 1)];
    return this.lineStarts.findLastIndex((start) => start <= at) + 1;
  }

  position(at: number): Pick<Issue, 'file' | 'line' | 'source'> {
    const line = this.lineAt(at);
    const start = this.lineStarts?.[line - 1] ?? 0;
    const end = this.lineStarts?.[line] ?? this.text.length;
    const source = this.text.slice(start, end).trim();
    const isQuotable =
      source !== '' &&
      source.length <= LONGEST_QUOTE &&
      !SECRET_WORDS.test(source) &&
      !this.concealed.some((range) => range[0] < end && range[1] > start);
    return { file: this.file, line, ...(isQuotable && { source }) };
  }
}
