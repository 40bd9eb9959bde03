import { AxeBuilder } from '@axe-core/playwright'
import { expect } from './window.ts'

/** Gathers what axe finds serious or critical. A theme changes only colours, so the second gets only their rules. */
export function auditor(page) {
  const faults = []
  const themes = ['light', 'dark']
  let axeSource
  async function audit(place, scope = 'html') {
    await expect(page.getByRole('status', { name: 'Loading' })).toHaveCount(0)
    for (const [turn, colorScheme] of themes.entries()) {
      await page.emulateMedia({ colorScheme })
      await expect(page.locator('html')).toHaveAttribute('data-theme', colorScheme)
      const axe = new AxeBuilder({ page, axeSource })
        .setLegacyMode()
        .options({ resultTypes: ['violations'] })
        .include(scope)
      const { violations } = await (
        turn === 0 ? axe : axe.withRules(['color-contrast', 'link-in-text-block'])
      ).analyze()
      // The page keeps axe, and sending it again would take longer than running it.
      axeSource = ';'
      for (const { id, impact, nodes } of violations)
        if (impact === 'serious' || impact === 'critical')
          faults.push(
            ...nodes.map(
              ({ html, any }) =>
                `${place}, ${colorScheme}, ${id}: ${html.slice(0, 160)} ${any[0]?.message ?? ''}`,
            ),
          )
    }
    themes.reverse()
  }
  return { faults, audit }
}
