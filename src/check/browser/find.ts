import { existsSync } from 'node:fs'
import { join } from 'node:path'
import which from 'which'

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
