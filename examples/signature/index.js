import { settingsNamespace } from '@deepseek-ai/dsh-settings'
import z from '@deepseek-ai/schemastery'

export const inject = ['commands', 'settings']

export function apply(ctx) {
  const namespace = settingsNamespace('signature')
  ctx.settings.register(namespace, z.object({ text: z.string().default('Sent from dsh') }))
  ctx.commands.register({
    name: 'sign',
    description: 'Show your signature.',
    handler: () => ({ kind: 'success', text: ctx.settings.get(namespace).text }),
  })
}
