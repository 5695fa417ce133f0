import { mkdirSync } from 'node:fs'
import { delimiter, join } from 'node:path'

/** What programs need in order to run at all. Tokens, and the runner's command files, are not among them. */
const INHERITED =
  /^(LANG|LC_\w+|TZ|SHELL|USER|LOGNAME|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR)|SystemRoot|SystemDrive|windir|ComSpec|PATHEXT|OS|ProgramData|ProgramFiles.*|PROCESSOR_\w+|NUMBER_OF_PROCESSORS|USERNAME)$/i

/** An environment whose home is `home`, with `bins` first on the PATH, and none of the caller's secrets. */
export function scrubbedEnvironment(home: string, bins: string[] = []): Record<string, string> {
  const temp = join(home, 'tmp')
  mkdirSync(temp, { recursive: true })
  const inherited = Object.entries(process.env).filter(([name]) => INHERITED.test(name)) as [string, string][]
  return {
    ...Object.fromEntries(inherited),
    PATH: [...bins, process.env.PATH ?? ''].join(delimiter),
    HOME: home,
    USERPROFILE: home,
    APPDATA: join(home, 'AppData', 'Roaming'),
    LOCALAPPDATA: join(home, 'AppData', 'Local'),
    TMPDIR: temp,
    TEMP: temp,
    TMP: temp,
    NO_COLOR: '1',
  }
}

/** The caller's proxy, for the steps that reach the registry. */
export function proxyEnvironment(): Record<string, string> {
  const proxies = Object.entries(process.env).filter(([name]) => /^(https?|no)_proxy$/i.test(name))
  return Object.fromEntries(proxies) as Record<string, string>
}
