let libc: 'glibc' | 'musl' | undefined

/** The C library that native packages must be built for. Only Linux has a choice. */
function currentLibc(): 'glibc' | 'musl' | undefined {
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

/** Whether a manifest's `os`, `cpu` and `libc` allow this machine. */
export function fitsPlatform({ os, cpu, libc }: Record<string, unknown>): boolean {
  return allows(os, process.platform) && allows(cpu, process.arch) && (!libc || allows(libc, currentLibc()))
}

function allows(field: unknown, value: string | undefined): boolean {
  const names = [field ?? []].flat().map(String)
  const wanted = names.filter((name) => !name.startsWith('!'))
  return (
    !names.includes(`!${value}`) && (wanted.length === 0 || wanted.some((name) => name === value || name === 'any'))
  )
}
