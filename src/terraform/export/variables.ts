// An export holds no sensitive value. In the place of each is a variable, which has no value.
import { type Expression, literal, reference } from '../../language/syntax/ast.js';
import type { HclBlock } from '../hcl.js';
import { identifierOf, Names } from './names.js';

export class Variables {
  readonly blocks: HclBlock[] = [];
  readonly notices: string[] = [];
  private readonly names = new Names();

  /**
   * @param address Of the resource that reads it.
   * @param what What it stands for there, such as `tags.Owner`.
   * @param form How its value is put together, where that is not plain.
   */
  declare(address: string, what: string, form?: string): Expression {
    const name = this.names.unused(identifierOf(`${address}_${what}`));
    const hint = form ? `, as ${form}` : '';
    const attributes: HclBlock['attributes'] = [
      ['description', literal(`${what} of ${address}${hint}`)],
      ['sensitive', literal(true)],
    ];
    this.blocks.push({ type: 'variable', labels: [name], attributes });
    this.notices.push(`${address}: ${what} is sensitive, and is left out. Give it in the variable ${name}${hint}.`);
    return reference(`var.${name}`);
  }
}
