import { readFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { dirname, join } from 'node:path'
import { parse } from 'ini'
import { defaultUrl } from 'registry-url'

export const PUBLIC_REGISTRY: string = defaultUrl

/** Settings that say where packages come from. Those that run a program, such as `git`, are never read. */
const NETWORK_KEY = /^(registry|@[^:]+:registry|\/\/.+|ca|cafile|cert|key|strict-ssl|proxy|https-proxy|noproxy)$/

/** npm's network settings, under npm's own keys. `registry` is always there and ends in a slash. */
export type NpmConfig = Record<string, string> & { registry: string }

/**
 * npm's global, user, project and environment settings, in rising order.
 * Leave out `project` wherever a repository must not choose the address.
 */
export function loadNpmConfig(project?: string, env: NodeJS.ProcessEnv = process.env): NpmConfig {
  const fromEnv = Object.fromEntries(
    Object.entries(env)
      .filter(([name, value]) => value && /^npm_config_/i.test(name))
      .map(([name, value]) => [envKey(name.slice('npm_config_'.length)), value]),
  )
  const prefix = process.platform === 'win32' ? dirname(process.execPath) : dirname(dirname(process.execPath))
  const merged = {
    ...readNpmrc(fromEnv.globalconfig ?? join(fromEnv.prefix ?? prefix, 'etc', 'npmrc'), env),
    ...readNpmrc(fromEnv.userconfig ?? join(homedir(), '.npmrc'), env),
    // No variables here: a cloned repository could send any of them to its own registry as a token.
    ...(project && readNpmrc(join(project, '.npmrc'), undefined)),
    ...fromEnv,
  }
  const config = Object.fromEntries(Object.entries(merged).filter(([key]) => NETWORK_KEY.test(key))) as NpmConfig
  return { ...config, registry: (config.registry ?? PUBLIC_REGISTRY).replace(/\/?$/, '/') }
}

function envKey(name: string): string {
  return name.startsWith('//') ? name : name.toLowerCase().replaceAll('_', '-')
}

function readNpmrc(file: string, env: NodeJS.ProcessEnv | undefined): Record<string, string> {
  let text: string
  try {
    text = readFileSync(file, 'utf8')
  } catch {
    return {}
  }
  const entries = Object.entries(parse(text.replace(/^\uFEFF/, ''))).map(([key, value]) => [
    key,
    [value].flat().join('\n'),
  ])
  const expand = (value = ''): string => value.replace(/\$\{(\w+)\??\}/g, (_, name: string) => env?.[name] ?? '')
  return Object.fromEntries(
    entries.filter(([, value]) => env || !value?.includes('${')).map(([key, value]) => [key, expand(value)]),
  )
}

/** The address, ending in a slash, of the registry that serves a package. */
export function registryFor(config: NpmConfig, name: string): string {
  return config[`${name.split('/')[0]}:registry`]?.replace(/\/?$/, '/') ?? config.registry
}

/** For a step that runs other people's code. */
export function withoutCredentials(config: NpmConfig): NpmConfig {
  return Object.fromEntries(Object.entries(config).filter(([key]) => !/^(\/\/|key$)/.test(key))) as NpmConfig
}
