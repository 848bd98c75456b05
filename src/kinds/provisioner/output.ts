// What a provisioner's commands print: it goes to the log line by line, and the last of it into a failure's message.
import { AsyncResource } from 'node:async_hooks';
import type { Readable } from 'node:stream';
import { stripVTControlCharacters } from 'node:util';
import { log } from '@temporalio/activity';
import { stringsIn } from '../../model/json.js';
import { MASK } from '../../model/sensitive.js';
import { redact } from '../redaction.js';
import type { Task } from './tasks.js';

const TAIL_LINES = 10;
const LONGEST_SHOWN = 500;
/** A line is redacted before it is cut, so far more is held of it than is shown. */
const LONGEST_HELD = 64 * 1024;

export class Output {
  private readonly last: string[] = [];
  private readonly isSuppressed: boolean;

  constructor(private readonly task: Task) {
    // A command can print any part of a sensitive value, in any form, so no search would do.
    const texts = stringsIn([task.remote_exec, task.local_exec]);
    this.isSuppressed = texts.some((text) => redact(text) === MASK);
  }

  /** To end a message with. */
  get tail(): string {
    if (this.isSuppressed) return '. Its output is not shown, as it was given a sensitive value';
    return this.last.length > 0 ? `. Its last output:\n${this.last.join('\n')}` : '';
  }

  follow(stream: Readable): void {
    // What is withheld belongs to the activity, and a socket's events need not come in its context.
    const take = AsyncResource.bind((line: string) => this.take(line));
    let open = '';
    const flush = (): void => {
      take(open);
      open = '';
    };
    stream.setEncoding('utf8');
    stream.on('data', (chunk: string) => {
      const lines = (open + chunk).split(/[\r\n]/);
      open = (lines.pop() ?? '').slice(0, LONGEST_HELD);
      for (const line of lines) take(line);
    });
    stream.on('end', flush).on('close', flush);
  }

  private take(printed: string): void {
    if (this.isSuppressed || printed.trim() === '') return;
    const plain = stripVTControlCharacters(printed).replace(/(?!\t)\p{Cc}/gu, '');
    const line = redact(plain).slice(0, LONGEST_SHOWN);
    log.info('A provisioner printed', { provisioner: this.task.name, line });
    if (this.last.push(line) > TAIL_LINES) this.last.shift();
  }
}
