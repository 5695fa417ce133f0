// Words a loss as a finding, and lists all that changed between two hosts.

import type { FindingCode } from '../report/catalog.ts'
import { finding, quoted } from '../report/findings.ts'
import type { Finding } from '../report/schema.ts'
import type { LossKind } from './lookups.ts'
import { guideFor, type Loss } from './losses.ts'
import { type Api, type Path, type Root, type Side, type Snapshot, symbolOf } from './snapshot.ts'
import { successorOf } from './successors.ts'

const NOUNS: Partial<Record<LossKind, string>> = {
  'session event': 'session event type',
  class: 'CSS class',
  endpoint: 'RPC endpoint',
}
/** A wait that no host answers may be meant for another plugin, so it says nothing of the host's API. */
const WAITS: Partial<Record<LossKind, FindingCode>> = {
  slot: 'slot-never-appears',
  event: 'never-provided',
  service: 'never-provided',
  class: 'never-provided',
}

/** Whether a loss is worth telling, or only what a plugin does to support hosts that we did not look at. */
export function isWorthTelling({ kind, uses, guard, isOnBaseline }: Loss): boolean {
  if (isOnBaseline || kind === 'row' || kind === 'row id' || kind === 'own session event') return true
  const sure = uses.filter(({ isGuess }) => !isGuess)
  if (WAITS[kind]) return sure.some(({ isWait }) => isWait)
  if (guard === 'test' || guard === 'else' || kind === 'field') return false
  // Where the baseline lacks it too, we are more likely to have misread than the plugin is to be wrong.
  // A default for a name that no host is known to have is meant for some other host.
  return sure.some(
    ({ wasReached, path }) =>
      wasReached ||
      (isOnBaseline === undefined &&
        guard !== 'default' &&
        path.steps.length <= 1 &&
        ['service', 'module'].includes(path.root.kind)),
  )
}

/** The `accept` setting may name an export without its module. */
export function isAccepted(symbol: string, accept: string[] = []): boolean {
  return accept.includes(symbol) || accept.includes(symbol.replace(/.*#/, ''))
}

export function lossFinding(loss: Loss, dsh: string, baseline: string | undefined): Finding {
  const {
    symbol,
    kind,
    places: [first, ...otherPlaces],
    isOnBaseline,
    successor,
    hints = [],
    guide,
    oldSignature,
    newSignature,
  } = loss
  const where = { ...first, ...(otherPlaces.length > 0 && { otherPlaces }) }
  const what = `the ${NOUNS[kind] ?? kind} \`${symbol}\``
  const isOld = isOnBaseline === false && { alsoOnBaseline: true }
  const waitCode = !isOnBaseline && WAITS[kind]
  if (waitCode)
    return {
      ...finding(
        'code',
        waitCode,
        `It ${kind === 'class' ? 'styles' : 'waits for'} ${what}, which dsh ${dsh} does not have.`,
      ),
      ...where,
      ...isOld,
    }
  if (kind === 'own session event')
    return {
      ...finding('code', 'unknown-session-event', `It writes "${symbol}", a type that dsh ${dsh} does not know.`),
      ...where,
      ...isOld,
    }
  if (kind === 'row' && !isOnBaseline)
    return { ...finding('code', 'patched-row-gone', `The host has no row "${symbol}" to patch.`), ...where, ...isOld }
  if (kind === 'row id' && !isOnBaseline)
    return {
      ...finding('code', 'row-replaced', `Its row "${symbol}" replaces the host's row of that id.`),
      ...where,
      ...isOld,
    }

  const gone = isOnBaseline ? `dsh ${baseline} had and ${dsh} does not` : `dsh ${dsh} does not have`
  const wordings: Partial<Record<LossKind, [FindingCode, string]>> = {
    method: ['method-missing', `It lacks the method \`${symbol}\`, which dsh ${dsh} calls and ${baseline} did not.`],
    field: ['symbol-gone', `It passes \`${symbol}\`, which dsh ${baseline} took and ${dsh} does not.`],
    'row id': ['row-replaced', `Its row "${symbol}" replaces a row that dsh ${dsh} has and ${baseline} did not.`],
    row: ['patched-row-gone', `It patches ${what}, which ${gone}.`],
  }
  const [code, message] = wordings[kind] ?? ['symbol-gone', `It uses ${what}, which ${gone}.`]
  const base = finding('code', code, message)
  const fix = successor
    ? `Use \`${successor}\`, and keep the old name for the older hosts that you declare.`
    : hints.length > 0
      ? `${base.fix} It may be ${hints.map((hint) => `\`${hint}\``).join(' or ')}.`
      : base.fix
  const short = (text: string | undefined): string | undefined => text && quoted(text, 400)
  return {
    ...base,
    symbol: quoted(symbol, 300),
    ...where,
    successor,
    fix,
    oldSignature: short(oldSignature),
    newSignature: short(newSignature),
    guide,
    ...isOld,
  }
}

export interface Change {
  side: Side
  kind: LossKind
  symbol: string
  change: 'removed' | 'added' | 'changed'
  successor?: string
  oldSignature?: string
  newSignature?: string
  guide?: string
}

/** Each name of an API with its signature. The members of a root that the other host lacks are left out. */
function entriesOf(api: Api, other: Api): Map<string, { kind: LossKind; path: Path; signature?: string }> {
  const roots = (
    kind: Root['kind'],
    table: Record<string, number>,
    others: Record<string, number>,
    withMembers: boolean,
  ) =>
    Object.entries(table).flatMap(([name, id]) => {
      const isComparable = withMembers && api.shapes[id]?.isClosed && other.shapes[others[name] ?? 0]?.isClosed
      const members = isComparable
        ? Object.entries(api.shapes[id]?.members ?? {}).filter(([member]) => !member.startsWith('_'))
        : []
      return [
        { kind, path: { root: { kind, name }, steps: [] }, signature: api.shapes[id]?.signature },
        ...members.map(([member, inner]) => ({
          kind: kind === 'module' ? 'export' : 'member',
          path: { root: { kind, name }, steps: [`.${member}`] },
          signature: api.shapes[inner]?.signature,
        })),
      ] as { kind: LossKind; path: Path; signature?: string }[]
    })
  const all = [
    ...roots('module', api.modules, other.modules, true),
    ...roots('service', api.services, other.services, true),
    ...roots('type', api.types, other.types, true),
    ...roots('event', api.events, other.events, false),
    ...Object.entries(api.names).flatMap(([kind, names = {}]) =>
      roots(kind as Root['kind'], Object.fromEntries(Object.keys(names).map((name) => [name, 0])), {}, false),
    ),
  ]
  return new Map(all.map((entry) => [`${entry.kind} ${symbolOf(api, entry.path)}`, entry]))
}

export function allChanges(baseline: Snapshot, target: Snapshot): Change[] {
  return (['server', 'page'] as const).flatMap((side) => {
    const [before, now] = [baseline[side], target[side]]
    if (!before || !now) return []
    const [old, fresh] = [entriesOf(before, now), entriesOf(now, before)]
    return [...new Map([...old, ...fresh])].flatMap(([key, { kind, path }]): Change[] => {
      const [was, is] = [old.get(key), fresh.get(key)]
      const symbol = key.slice(kind.length + 1)
      const common = { side, kind, symbol, oldSignature: was?.signature, newSignature: is?.signature }
      // One host may declare a signature that the other only shows in its code.
      const parameters = (signature = ''): string => signature.replace(/[^,]/g, '')
      if (was && is)
        return was.signature &&
          is.signature &&
          was.signature !== is.signature &&
          (was.signature.includes(':') === is.signature.includes(':') ||
            parameters(was.signature) !== parameters(is.signature))
          ? [{ ...common, change: 'changed' }]
          : []
      const successor = was && successorOf(path, before, now).path
      return [
        {
          ...common,
          change: was ? 'removed' : 'added',
          successor: successor && symbolOf(now, successor),
          guide: was && guideFor(symbol, target, baseline),
        },
      ]
    })
  })
}
