import gt from 'semver/functions/gt.js'
import { evaluateGate, isBelowFloor } from '../plugin/gate.ts'
import type { Registry } from '../registry/registry.ts'
import { exactVersion, sortVersions } from '../registry/versions.ts'
import { addCommand, allowVersionCommand } from '../report/workarounds.ts'
import { RegistryError } from '../system/errors.ts'
import type { Installed } from './installed.ts'

const RISK = 'That runs a version that does not declare this host, so it may fail, crash dsh or damage data.'

export interface Remedy {
  /** All that the user should do, in order. */
  remedy: string
  /** The command in it, when there is one. */
  command?: string
  /** The published version that covers the host. */
  coveredBy?: string
}

export async function findRemedy(
  plugin: Installed,
  profile: string,
  host: string,
  registry: Registry,
): Promise<Remedy> {
  try {
    const update = plugin.partOf && (await newestCovering(plugin.partOf, host, registry))
    if (plugin.partOf && update) return remedyFor(plugin.partOf, profile, host, update)
    if (plugin.partOf)
      return remedyFor(
        plugin,
        profile,
        host,
        undefined,
        `It comes with ${plugin.partOf.name}, which has no newer version.`,
      )
    return remedyFor(plugin, profile, host, await newestCovering(plugin, host, registry))
  } catch (error) {
    if (!(error instanceof RegistryError)) throw error
    return remedyFor(plugin, profile, host, undefined, 'The registry did not answer, so a newer version may exist.')
  }
}

/** An older version counts only for someone who goes back to a host below the plugin's floor. */
async function newestCovering(plugin: Installed, host: string, registry: Registry): Promise<string | undefined> {
  const listing = plugin.isFromRegistry ? await registry.listing(plugin.name) : undefined
  const floor = isBelowFloor(plugin.published, host) ? undefined : exactVersion(plugin.version)
  const covering = Object.entries(listing?.versions ?? {}).filter(
    ([version, manifest]) =>
      exactVersion(version) &&
      (!floor || gt(version, floor)) &&
      !manifest.deprecated &&
      evaluateGate(manifest, host).covered,
  )
  return sortVersions(covering.map(([version]) => version).filter((version) => version !== plugin.version)).at(-1)
}

function remedyFor(
  { name, version, published, isFromRegistry }: Installed,
  profile: string,
  host: string,
  coveredBy: string | undefined,
  lack = isFromRegistry
    ? `No newer published version covers dsh ${host}.`
    : 'It was not installed from the registry, so look for an update where it came from.',
): Remedy {
  const spec = `${name}@${coveredBy ?? version}`
  const finding = coveredBy ? `Version ${coveredBy} covers dsh ${host}.` : lack
  if (!coveredBy && (evaluateGate(published, host).invalid || !published.name || !published.version)) {
    return {
      remedy: `${finding} dsh cannot read its package.json, and no exemption helps with that. Ask its author for a fix.`,
    }
  }
  const risk = coveredBy ? '' : ` ${RISK}`
  if (profile === 'desktop') {
    const step = coveredBy ? `update ${name} to ${coveredBy}` : `allow ${spec}`
    return {
      coveredBy,
      remedy: `${finding} Update the desktop app, ${step} in the app's plugin manager, then restart the app.${risk}`,
    }
  }
  const command = coveredBy ? addCommand(profile, spec) : allowVersionCommand(profile, spec, host)
  if (!command) return { coveredBy, remedy: `${finding} No command can be given for this name, or this profile's.` }
  // Both commands are judged by the host that runs them, so the upgrade comes first.
  return {
    coveredBy,
    command,
    remedy: `${finding} First upgrade dsh, then run \`${command}\`, then restart dsh.${risk}`,
  }
}
