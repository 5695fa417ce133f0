// All of this plugin is in its browser half.
export function apply() {}
