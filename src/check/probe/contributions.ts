// Notes what the plugin registers with the host, so that the host's own tools and presets are never taken for its.
import type { Untyped } from '../../system/values.ts'
import { onService, rowOf, wrap } from './cordis.ts'
import { isSameRow, type ProbeConfig } from './protocol.ts'

export interface Contributions {
  tools: Set<string>
  presets: Set<string>
}

export function watchContributions(root: Untyped, { own, ownRows }: ProbeConfig): Contributions {
  const contributions: Contributions = { tools: new Set(), presets: new Set() }
  const isOwnFrame = (frame: string): boolean =>
    own.folder.some((folder) => frame.includes(folder)) && !own.except.some((folder) => frame.includes(folder))
  /** What is registered on an agent's context shows only by the plugin's folder in the stack. */
  const isOwn = (service: Untyped): boolean =>
    ownRows.some((row) => isSameRow(row, rowOf(service.ctx))) || String(new Error().stack).split('\n').some(isOwnFrame)

  onService(root, (name, service) => {
    const names = name === 'tools' ? contributions.tools : name === 'agentPresets' ? contributions.presets : undefined
    if (!names) return
    wrap(service, 'register', function (register, definition, ...rest) {
      if (isOwn(this)) names.add(name === 'tools' ? definition?.name : definition?.id)
      return register(definition, ...rest)
    })
  })
  return contributions
}
