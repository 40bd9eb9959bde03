import { join, resolve } from 'node:path'
import { expect, test } from 'vitest'
import { menuTemplate, withoutPage } from './menu-template.ts'
import { placeWindow, withoutDrift } from './placement.ts'
import { reasonToStay } from './presence.ts'
import { fileAt, isOnPage, isPermitted, isWebLink } from './trust.ts'

const box = (x, y, width, height) => ({ x, y, width, height })
const [laptop, left] = [box(0, 25, 1440, 875), box(-1920, 0, 1920, 1080)]

test.for([
  ['is centred at first', undefined, [laptop], box(40, 33, 1360, 860)],
  ['stays on its display', box(-1800, 50, 1000, 700), [laptop, left], box(-1800, 50, 1000, 700)],
  ['stays across two', box(-500, 50, 1000, 700), [laptop, left], box(-500, 50, 1000, 700)],
  ['comes back from one that is gone', box(-1800, 50, 1000, 700), [laptop], box(220, 113, 1000, 700)],
  ['shrinks to fit', box(-1920, 0, 1920, 1080), [laptop], laptop],
  ['is pulled in from an edge', box(1400, -300, 1000, 700), [laptop], box(440, 25, 1000, 700)],
])('the window %s', ([, saved, displays, expected]) => {
  expect(placeWindow(saved, laptop, displays)).toEqual(expected)
})

test('the window does not creep by its frame, but a window manager may move it', () => {
  const at = (x, y) => box(x, y, 900, 600)
  expect(withoutDrift(at(301, 220), at(100, 40), at(101, 60))).toEqual(at(300, 200))
  expect(withoutDrift(at(700, 0), at(100, 40), at(700, 0))).toEqual(at(700, 0))
})

test('the app outlives its window only for a reason', () => {
  expect(reasonToStay({ waiting: 0, routes: 0, hostsGateway: false }, false)).toBeUndefined()
  expect(reasonToStay({ waiting: 0, routes: 2, hostsGateway: false }, false)).toContain('2 routes')
  expect(reasonToStay({ waiting: 0, routes: 0, hostsGateway: true }, false)).toContain('hosts the gateway,')
  expect(reasonToStay({ waiting: 1, routes: 0, hostsGateway: false }, false)).toContain('1 call ')
  expect(reasonToStay({ waiting: 0, routes: 0, hostsGateway: false }, true)).toContain('login')
})

test('only our page is trusted, and only with the clipboard', () => {
  const page = 'sluice://app/'
  const others = [
    'sluice://app.test/',
    'sluice://app@other/',
    'http://app/',
    'file:///app',
    'about:blank',
    '',
  ]
  expect([page, ...others].filter((url) => isOnPage(url, page))).toEqual([page])
  expect(isPermitted('clipboard-sanitized-write', page, page)).toBe(true)
  expect(isPermitted('clipboard-sanitized-write', 'about:blank', page)).toBe(false)
  expect(isPermitted('clipboard-read', page, page)).toBe(false)
  expect(['https://a.test', 'file:///a', 'javascript:1', 'smb://a', '-x'].filter(isWebLink)).toEqual([
    'https://a.test',
  ])
  const folder = resolve('renderer')
  const files = ['/', '/..%2Fmain/cli.js', '/..%2Frenderer2/a', '/%'].map((path) => fileAt(folder, path))
  expect(files).toEqual([join(folder, 'index.html'), undefined, undefined, undefined])
})

const PAGE = {
  isEnabled: true,
  groups: [
    { title: 'Go to', menu: 'go', actions: [{ label: 'Traffic' }, { label: 'Settings', key: 'Mod+,' }] },
    { title: 'This call', actions: [{ label: 'Show a&b\u202E', key: 'R' }] },
  ],
}

function menuOn(platform, page = PAGE, hasPage = true) {
  const ran = []
  const template = menuTemplate(page, {
    platform,
    isPackaged: true,
    hasPage: () => hasPage,
    run: (action) => ran.push(action),
  })
  const flat = (items, path) =>
    items.flatMap((item) => [{ ...item, path }, ...flat(item.submenu ?? [], item.label)])
  return { ran, items: flat(template, '') }
}

test.for([
  ['darwin', 'Sluice'],
  ['win32', '&File'],
  ['linux', '&File'],
])('the menu on %s has Edit, Quit and one Settings, whose key the page handles', ([platform, path]) => {
  const { items, ran } = menuOn(platform)
  expect(items.map(({ role }) => role)).toEqual(expect.arrayContaining(['editMenu', 'quit']))
  const settings = items.filter(({ label }) => label === 'Settings')
  expect(settings).toMatchObject([{ path, accelerator: 'CmdOrCtrl+,', registerAccelerator: false }])
  settings[0].click(null, null, { triggeredByAccelerator: true })
  expect(ran).toEqual([])
  const item = items.find(({ label }) => label === 'Show a&&b ')
  expect(item.accelerator).toBeUndefined()
  item.click(null, null, {})
  expect(ran).toEqual([{ group: 'This call', label: 'Show a&b\u202E' }])
})

test('with no window the menu drops what needs one, and handles the keys itself', () => {
  const { items, ran } = menuOn('darwin', withoutPage({ ...PAGE, isEnabled: false }), false)
  expect(items.map(({ label }) => label)).not.toContain('&Actions')
  const settings = items.find(({ label }) => label === 'Settings')
  settings.click(null, null, { triggeredByAccelerator: true })
  expect([settings.enabled, ran]).toEqual([true, [{ group: 'Go to', label: 'Settings' }]])
})
