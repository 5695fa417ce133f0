// What the user can do about one plugin that would be lost.
import type { HostComparer } from '../check/changes.ts'
import { evaluateGate, updatesCovering } from '../plugin/gate.ts'
import { packedSubject } from '../plugin/subjects.ts'
import { addCommand, allowVersionCommand } from '../report/workarounds.ts'
import { isExpected } from '../system/errors.ts'
import { DESKTOP_PROFILE } from './current-host.ts'
import type { Installed } from './installed.ts'
import type { Entry, PreflightResult } from './preflight.ts'

const RISK = 'That runs a version that does not declare this host, so it may fail, crash dsh or damage data.'
/** Of a plugin's newest versions that cover the host. An older one has hardly mended what all of these have not. */
const MAX_VERSIONS_READ = 10

export interface Remedy {
  /** All that the user should do, in order. */
  remedy: string
  /** The command in it, when there is one. */
  command?: string
  /** The newest published version that covers the host, and uses nothing that the host has removed. */
  coveredBy?: string
  /** We have seen that nothing is lost once the user has done this. */
  isMended?: boolean
}

export async function findRemedy(
  { plugin, profile, from }: Entry,
  result: PreflightResult,
  comparer: HostComparer,
): Promise<Remedy> {
  const { dsh, findings, verdict } = result
  const clash = findings.find(({ code }) => code === 'plugins-clash')
  if (clash) return { remedy: 'Remove one of the plugins that clash, or switch its rows off.' }
  const updated = plugin.partOf ?? plugin
  let lack = plugin.partOf
    ? `It comes with ${updated.name}, which has no newer version that fits.`
    : plugin.isFromRegistry
      ? `No newer published version fits dsh ${dsh}.`
      : 'It was not installed from the registry, so look for an update where it came from.'
  const listing = updated.isFromRegistry && (await comparer.runtimes.registry.listing(updated.name).catch(() => null))
  if (listing === null) lack = 'The registry did not answer, so a newer version may exist.'

  for (const manifest of listing ? updatesCovering(listing, updated.published, dsh).slice(0, MAX_VERSIONS_READ) : []) {
    const { name, version } = manifest
    const changes = await comparer
      .changesFor(packedSubject(name, manifest, { kind: 'registry', manifest }), dsh, from)
      .catch((error) => {
        if (!isExpected(error)) throw error
      })
    if (changes?.findings.length) continue
    const isMended = changes !== undefined && !changes.isPartial
    const said = `Version ${version}${plugin.partOf ? ` of ${name}` : ''} covers dsh ${dsh}${isMended ? '' : ', though its code could not be compared with it'}.`
    const command = addCommand(profile.name, `${name}@${version}`)
    return { coveredBy: version, ...steps(profile.name, said, `update ${name} to ${version}`, command, isMended) }
  }

  if (verdict === 'broken' || findings.some(({ symbol }) => symbol)) {
    const exemption = result.disabled ? ', so an exemption will not help' : ''
    return {
      remedy: `${lack} This one ${verdict === 'broken' ? 'fails' : 'uses what is gone'} there${exemption}. Stay on your host, or remove the plugin.`,
    }
  }
  if (!canBeExempted(plugin, dsh))
    return {
      remedy: `${lack} dsh cannot read its package.json, and no exemption helps with that. Ask its author for a fix.`,
    }
  const spec = `${plugin.name}@${plugin.version}`
  const allowed = steps(
    profile.name,
    lack,
    `allow ${spec}`,
    allowVersionCommand(profile.name, spec, dsh),
    verdict === 'needs-bump' && !result.unknown,
  )
  return { ...allowed, remedy: `${allowed.remedy} ${RISK}` }
}

function canBeExempted({ published }: Installed, host: string): boolean {
  return !evaluateGate(published, host).invalid && !!published.name && !!published.version
}

function steps(profile: string, said: string, inApp: string, command: string | undefined, isMended: boolean): Remedy {
  if (profile === DESKTOP_PROFILE)
    return {
      isMended,
      remedy: `${said} Update the desktop app, ${inApp} in the app's plugin manager, then restart the app.`,
    }
  if (!command) return { remedy: `${said} No command can be given for this name, or this profile's.` }
  // Both commands are judged by the host that runs them, so the upgrade comes first.
  return { isMended, command, remedy: `${said} First upgrade dsh, then run \`${command}\`, then restart dsh.` }
}
