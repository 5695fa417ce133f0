// A headless Chrome, driven over its DevTools pipe. We need a few of its commands, and loading a driver library takes
// longer than launching the browser.

import { EventEmitter } from 'node:events'
import { existsSync } from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import type { Readable, Writable } from 'node:stream'
import which from 'which'
import { scratchFolder } from './cleanup.ts'
import { within } from './deadline.ts'
import { scrubbedEnvironment } from './environment.ts'
import { listenOnLoopback } from './loopback.ts'
import { startChild } from './process.ts'
import type { Untyped } from './values.ts'

const LAUNCH_LIMIT_MS = 60_000
/** Even when headless, Chrome loads parts of its own window as pages, at half a second of CPU for each window. */
const OWN_PAGES = 'WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,WebUIReloadButton,PreloadTopChromeWebUI'
const FLAGS = [
  '--headless',
  '--remote-debugging-pipe',
  '--no-startup-window',
  '--no-first-run',
  '--no-default-browser-check',
  '--no-proxy-server',
  '--disable-gpu',
  '--disable-quic',
  '--disable-sync',
  '--disable-extensions',
  '--disable-breakpad',
  '--disable-dev-shm-usage',
  '--disable-component-update',
  '--disable-background-networking',
  '--disable-background-timer-throttling',
  '--disable-renderer-backgrounding',
  '--disable-backgrounding-occluded-windows',
  `--disable-features=Translate,OptimizationHints,MediaRouter,SpareRendererForSitePerProcess,${OWN_PAGES}`,
  '--use-mock-keychain',
  '--mute-audio',
  '--force-webrtc-ip-handling-policy=disable_non_proxied_udp',
  '--lang=en-US',
]

export class NoBrowser extends Error {}

export interface Page extends Disposable {
  send(method: string, params?: object): Promise<Untyped>
  on(event: string, listener: (params: Untyped) => void): void
}

export interface Browser extends Disposable {
  /** A page with storage of its own. With `onlyPort`, that port on loopback is all that it can reach. */
  newPage(onlyPort?: number): Promise<Page>
}

/** One browser for many pages, started when the first is needed. */
export function lazyBrowser(): AsyncDisposable & { open(): Promise<Browser> } {
  let browser: Promise<Browser> | undefined
  return {
    open: () => (browser ??= launchBrowser()),
    [Symbol.asyncDispose]: async () => (await browser?.catch(() => undefined))?.[Symbol.dispose](),
  }
}

export async function launchBrowser(): Promise<Browser> {
  const command = findBrowser()
  if (!command) throw new NoBrowser('No Chrome, Chromium or Edge was found.')
  try {
    return await launch(command, process.getuid?.() === 0 ? ['--no-sandbox'] : [])
  } catch (error) {
    // Containers and recent Ubuntu deny Chrome its sandbox. The page's author already runs code in the host.
    if (!/sandbox|namespace/i.test(String(error))) throw error
    return launch(command, ['--no-sandbox'])
  }
}

async function launch(command: string, extraFlags: string[]): Promise<Browser> {
  const scratch = scratchFolder()
  const { USERPROFILE = '', LOCALAPPDATA = '' } = process.env
  const child = startChild({
    command,
    args: [...FLAGS, ...extraFlags, `--user-data-dir=${join(scratch.path, 'profile')}`],
    cwd: scratch.path,
    // On Windows, Chrome refuses the debugging pipe when it cannot find the user's default profile folder.
    env: { ...scrubbedEnvironment(scratch.path), ...(process.platform === 'win32' && { USERPROFILE, LOCALAPPDATA }) },
    stdio: ['ignore', 'pipe', 'pipe', 'pipe', 'pipe'],
  })
  const gone = child.exited.then(() => Promise.reject(new NoBrowser(`${command} ended: ${child.output().slice(-500)}`)))
  gone.catch(() => {})
  const messages = new EventEmitter()
  const [input, output] = child.process.stdio.slice(3) as [Writable, Readable]
  let partial = ''
  input.on('error', () => {})
  output.on('error', () => {})
  output.setEncoding('utf8').on('data', (text: string) => {
    const [first = '', ...rest] = text.split('\0')
    const whole = [partial + first, ...rest]
    partial = whole.pop() ?? ''
    for (const message of whole.map((json) => JSON.parse(json))) {
      messages.emit(message.id ? `reply ${message.id}` : `${message.sessionId} ${message.method}`, message)
    }
  })

  let lastId = 0
  function send(method: string, params: object = {}, sessionId?: string): Promise<Untyped> {
    const id = ++lastId
    input.write(`${JSON.stringify({ id, method, params, sessionId })}\0`)
    const reply = new Promise((resolve, reject) => {
      messages.once(`reply ${id}`, ({ result, error }) => (error ? reject(new Error(error.message)) : resolve(result)))
    })
    return Promise.race([reply, gone])
  }

  async function newPage(onlyPort?: number): Promise<Page> {
    const deadEnd = onlyPort ? await listenOnLoopback(createServer((socket) => socket.destroy())) : undefined
    const proxy = deadEnd && {
      proxyServer: `127.0.0.1:${deadEnd.port}`,
      proxyBypassList: `<-loopback>;127.0.0.1:${onlyPort}`,
    }
    const { browserContextId } = await send('Target.createBrowserContext', proxy).catch((error) => {
      deadEnd?.close()
      throw error
    })
    send('Browser.setDownloadBehavior', { behavior: 'deny', browserContextId }).catch(() => {})
    const { targetId } = await send('Target.createTarget', {
      url: 'about:blank',
      browserContextId,
      width: 1280,
      height: 800,
    })
    const { sessionId } = await send('Target.attachToTarget', { targetId, flatten: true })
    return {
      send: (method, params) => send(method, params, sessionId),
      on: (event, listener) => void messages.on(`${sessionId} ${event}`, ({ params }) => listener(params)),
      [Symbol.dispose]: () =>
        void send('Target.disposeBrowserContext', { browserContextId })
          .catch(() => {})
          .finally(deadEnd?.close),
    }
  }

  function close(): void {
    child.kill()
    scratch[Symbol.dispose]()
  }
  await within(LAUNCH_LIMIT_MS, send('Browser.getVersion')).catch((error) => {
    close()
    throw new NoBrowser(error.message)
  })
  return { newPage, [Symbol.dispose]: close }
}

const COMMANDS = ['google-chrome', 'google-chrome-stable', 'chromium', 'chromium-browser', 'chrome', 'microsoft-edge']
const MAC_APPS = ['Google Chrome', 'Chromium', 'Microsoft Edge']
const WINDOWS_APPS = [
  'Google/Chrome/Application/chrome.exe',
  'Chromium/Application/chrome.exe',
  'Microsoft/Edge/Application/msedge.exe',
]

/** The browser in `CHROME_PATH`, or else the first Chrome, Chromium or Edge in the usual places. */
export function findBrowser(): string | undefined {
  const { CHROME_PATH, LOCALAPPDATA, PROGRAMFILES, 'PROGRAMFILES(X86)': PROGRAMFILES_X86 } = process.env
  if (CHROME_PATH) return existsSync(CHROME_PATH) ? CHROME_PATH : undefined
  return [
    ...COMMANDS.map((command) => which.sync(command, { nothrow: true })),
    ...MAC_APPS.map((app) => `/Applications/${app}.app/Contents/MacOS/${app}`),
    ...WINDOWS_APPS.flatMap((app) =>
      [PROGRAMFILES, PROGRAMFILES_X86, LOCALAPPDATA].map((root) => root && join(root, app)),
    ),
  ].find((path): path is string => !!path && existsSync(path))
}
