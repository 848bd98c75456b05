import { formatIssue } from '../../language/issues.js';
import { convertTerraform } from '../../terraform/convert/index.js';
import { Exit } from '../exit.js';
import type { ReportOptions, StackOptions } from '../options.js';
import { noteIssues, terraformOptions } from '../stack-input.js';
import { note, printJson } from '../terminal.js';

export async function convert(
  path: string,
  options: StackOptions & ReportOptions & { partial?: boolean },
): Promise<number> {
  const { text, ...result } = await convertTerraform(path, {
    ...(await terraformOptions(options)),
    partial: options.partial,
  });
  noteIssues(result.notices);
  note(...result.unsupported.map((issue) => ({ text: `Left out: ${formatIssue(issue)}`, tone: 'yellow' as const })));
  if (options.json) printJson(result);
  // A tab in a script has to stay a tab. The writer has escaped what a terminal would act on.
  else process.stdout.write(text);
  return Exit.done;
}
