/** What every error that the library throws on purpose extends. */
export class HoldfastError extends Error {
  override name = 'HoldfastError';
}
