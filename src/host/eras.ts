// All that we know about a host from its version number. Everything else is detected on the installed host.
import gte from 'semver/functions/gte.js'

/** The Node versions that a host runs on. Its package has no `engines` field to say so. */
export function nodeRange(host: string): string {
  if (gte(host, '0.2.3-alpha.2')) return '^24.22.3 || >=26.13.1'
  return gte(host, '0.2.2-alpha.2') ? '>=24.9' : '^22.19.0 || >=24.0.0'
}

/** Earlier hosts refuse `--no-open`. */
export function acceptsNoOpen(host: string): boolean {
  return gte(host, '0.1.0-rc.8')
}
