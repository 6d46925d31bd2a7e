/* global axe */

/**
 * What is wrong with the page as it is shown now, with every fold open.
 * @returns {Promise<string[]>}
 */
window.audit = async () => {
  for (const fold of document.querySelectorAll("main details")) fold.open = true;
  const { violations } = await axe.run({ resultTypes: ["violations"] });
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  const faults = serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
  if (document.getElementById("planted")) faults.push("markup became an element");
  if (document.documentElement.scrollWidth > innerWidth) faults.push("the page is wider than the window");
  return faults;
};
