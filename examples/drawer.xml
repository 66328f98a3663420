<!-- A 2 kg drawer with 8 N of friction, turned by 5°. The tool grips it wherever it starts. -->
<mujoco>
  <default>
    <geom contype="0" conaffinity="0"/>
  </default>
  <worldbody>
    <body name="cabinet" pos="0.5 0 0.21" euler="0 0 -5">
      <geom type="box" size="0.14 0.17 0.125" pos="0.23 0 -0.085" rgba="0.5 0.4 0.3 1"/>
      <body name="drawer">
        <joint name="slide" type="slide" axis="-1 0 0" frictionloss="8" damping="5"/>
        <geom type="box" size="0.14 0.15 0.04" pos="0.22 0 -0.02" mass="2" rgba="0.7 0.6 0.4 1"/>
        <geom type="capsule" size="0.006" fromto="0 0 0 0.08 0 0" mass="0"/>
      </body>
    </body>
    <body name="tool"/>
  </worldbody>
  <equality>
    <connect body1="tool" body2="drawer" anchor="0 0 0"/>
  </equality>
</mujoco>
