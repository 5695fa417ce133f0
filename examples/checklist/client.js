window.__ModuleLoader__.load({
  id: 'dsh-example-checklist',
  factory(require) {
    const { createElement: h } = require('react')
    const ui = require('@deepseek-ai/dsh-client-ui-primitives')
    const Done = () => h('p', null, h(ui.IconCheckOutline16), 'All set.')
    const section = { name: 'settings.section', id: 'checklist', order: 90, label: () => 'Checklist' }
    return {
      inject: ['slots'],
      apply(ctx) {
        ctx.slots.inject(section.name, () => ctx.slots.register(section, Done))
      },
    }
  },
})
