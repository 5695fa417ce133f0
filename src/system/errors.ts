/** Something that the user gave us is wrong. The message names the file or option, and the cause. */
export class InputError extends Error {
  override name = 'InputError'
}

/** The registry did not answer, so nothing can be concluded about a plugin or a host. */
export class RegistryError extends Error {
  override name = 'RegistryError'
}

/** Something that we need cannot be had here, through no fault of the input's or of ours. */
export class Unavailable extends Error {}

export class DiskFull extends Error {
  constructor(folder: string) {
    super(`No space is left on the disk that holds ${folder}.`)
  }
}

/** For an error, or for what a program printed. */
export function isDiskFull(error: unknown): boolean {
  return (
    error instanceof DiskFull ||
    /\bE(NOSPC|DQUOT)\b|No space left on device|Disk quota exceeded/i.test(messageOf(error))
  )
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}

/** The system's own message names the path and the cause, and the user can mend it. */
const PATH_FAULTS = ['EACCES', 'EPERM', 'EROFS', 'ELOOP', 'ENOTDIR', 'EISDIR', 'ENAMETOOLONG']

export function isBadInput(error: unknown): boolean {
  return error instanceof InputError || PATH_FAULTS.includes((error as NodeJS.ErrnoException).code ?? '')
}

/** For `catch`, where a file that cannot be read counts as absent. */
export function ignoreBadInput(error: unknown): undefined {
  if (!isBadInput(error)) throw error
}

/** It is no fault of ours, and its message says all. */
export function isExpected(error: unknown): boolean {
  return isBadInput(error) || isDiskFull(error) || error instanceof RegistryError || error instanceof Unavailable
}

/** What to show for an error that ends a run. Only a fault of ours comes with its stack. */
export function describeFailure(error: unknown): string {
  return (!isExpected(error) && (error as Error).stack) || messageOf(error)
}
