let libc: 'glibc' | 'musl' | undefined

/** The C library that native packages must be built for. Only Linux has a choice. */
export function currentLibc(): 'glibc' | 'musl' | undefined {
  if (process.platform !== 'linux') return undefined
  if (!libc) {
    // Looking up the network's names would take most of the time.
    Object.assign(process.report, { excludeNetwork: true })
    const { header } = process.report.getReport() as { header: { glibcVersionRuntime?: string } }
    libc = header.glibcVersionRuntime ? 'glibc' : 'musl'
  }
  return libc
}

/** Such as `linux-x64`, `linux-arm64-musl` or `win32-x64`. */
export function platformName(): string {
  return `${process.platform}-${process.arch}${currentLibc() === 'musl' ? '-musl' : ''}`
}
