declare module 'npm-registry-fetch/lib/default-opts.js' {
  const defaults: { registry: string }
  export default defaults
}

declare module 'npm-registry-fetch/lib/auth.js' {
  export default function getAuth(url: string, config: object): { token: string | null; auth: string | null }
}
