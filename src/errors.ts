/** Something that the user gave us is wrong. The message names the file or option, and the cause. */
export class InputError extends Error {
  override name = 'InputError'
}

/** The registry did not answer, so nothing can be concluded about a plugin or a host. */
export class RegistryError extends Error {
  override name = 'RegistryError'
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}
