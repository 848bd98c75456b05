export type Path = (string | number)[];

export type Issue = {
  /** Where in the document the fault is. In a module's, the first step is that module's address. */
  path: Path;
  message: string;
  /** Set where the document was read from a file. */
  file?: string;
  line?: number;
  /** The text of that line, unless it could hold a secret. */
  source?: string;
  /** The reference or the function at fault, by which the line is found in an expression of several. */
  near?: string;
  /** Terraform would take it, and Holdfast lacks the type, the argument or the attribute. */
  isUnsupported?: boolean;
};
